// What a document says is what a search gives.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readDocument } from "../../../plugins/knowledge/document.ts";
import { knowledge } from "../../../plugins/knowledge/mod.ts";
import { saveAs } from "../../support/encodings.ts";
import { folder, load } from "../tools/fixture.ts";
import { docxOf, JAPANESE_PDF, pdf } from "./documents.ts";

async function passagesOf(name, content) {
  using files = folder({ [name]: await content });
  return (await readDocument(files.path(name))).passages;
}

const linesOf = async (name, content) =>
  (await passagesOf(name, content)).flatMap(({ text }) => text.split(/\n+/));

Deno.test("a PDF in one of the standard's Japanese encodings is read", async () => {
  assert.deepEqual(await linesOf("a.pdf", JAPANESE_PDF), ["返品は十四日以内"]);
});

Deno.test("what was filled into a form, or typed onto a page, is read, but not a password", async () => {
  const annotations = [
    "/Subtype /Widget /FT /Tx /T (t1) /TU (Town) /V (Uppsala)",
    "/Subtype /Widget /FT /Tx /T (Street)",
    "/Subtype /Widget /FT /Ch /T (Country) /Opt [[(se) (Sweden)] [(no) (Norway)]] /V (se)",
    "/Subtype /Widget /FT /Btn /T (Insured) /V /Yes /AS /Yes",
    "/Subtype /Widget /FT /Tx /Ff 8192 /T (PIN) /V (1234)",
    "/Subtype /FreeText /Contents (Paid in cash) /DA (/F1 9 Tf)",
  ];
  assert.deepEqual(
    (await linesOf("a.pdf", pdf(["Claim"], { annotations }))).sort(),
    ["Claim", "Country: Sweden", "Insured: Yes", "Paid in cash", "Town: Uppsala"],
  );
});

Deno.test("a word that is split across two lines is found, and so are the halves of a compound", async () => {
  const lines = ["It needs main-", "tenance, a well-", "known chore."].join(") Tj 0 -14 Td (");
  using files = folder({ "kb/a.pdf": pdf([lines]), "kb/b.html": "<p>De&shy;scale it." });
  await using kb = load(knowledge, { dir: files.dir });
  const search = (query) => kb.call("search_knowledge", { query }, { agent: { knowledge: ["kb"] } });
  for (const query of ["maintenance", "known"]) assert.match(await search(query), /a.pdf/);
  assert.match(await search("descale"), /b.html/);
  files.write("kb/a.pdf", pdf(["Tea"]));
  assert.match(await search("maintenance"), /^No passage/);
});

const run = (text) => `<w:r><w:t>${text}</w:t></w:r>`;
const paragraph = (text, settings = "") => `<w:p><w:pPr>${settings}</w:pPr>${run(text)}</w:p>`;
const inList = (id, level = 0) => `<w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="${id}"/></w:numPr>`;
const definition = (id, ...levels) =>
  `<w:abstractNum w:abstractNumId="${id}">${
    levels.map(([start, format, text], level) =>
      `<w:lvl w:ilvl="${level}"><w:start w:val="${start}"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`
    ).join("")
  }</w:abstractNum>`;
const list = (id, of, rest = "") => `<w:num w:numId="${id}"><w:abstractNumId w:val="${of}"/>${rest}</w:num>`;

Deno.test("Word's paragraphs have the numbers that Word shows", async () => {
  const numbering = [
    definition(0, [1, "decimal", "%1."], [1, "decimal", "%1.%2"], [1, "lowerLetter", "(%3)"]),
    definition(1, [4, "upperRoman", "Article %1"]),
    definition(2, [1, "bullet", "o"]),
    list(1, 0) + list(2, 1) + list(3, 2),
    list(4, 0, '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'),
  ].join("");
  const styles = `<w:style w:styleId="Clause"><w:pPr>${inList(2)}</w:pPr></w:style>
    <w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/><w:basedOn w:val="Clause"/></w:style>`;
  const expected = [
    ["1. ", inList(1)],
    ["", ""],
    ["2. ", inList(1)],
    ["2.1 ", inList(1, 1)],
    ["(a) ", inList(1, 2)],
    ["(b) ", inList(1, 2)],
    ["- ", inList(3)],
    ["2.2 ", inList(1, 1)],
    ["(a) ", inList(1, 2)],
    ["1. ", inList(4)],
    ["2. ", inList(4)],
    ["Article IV ", '<w:pStyle w:val="Clause"/>'],
  ];
  const body = expected.map(([, settings]) => paragraph("Tea", settings)).join("") +
    paragraph("Faults", '<w:pStyle w:val="Heading1"/>') + paragraph("# 31 is a fuse.");
  const [first, second] = await passagesOf("a.docx", docxOf(body, { numbering, styles }));
  assert.deepEqual(first.text.split(/\n+/), expected.map(([label]) => `${label}Tea`));
  assert.deepEqual(second, { heading: "Article V Faults", text: "# 31 is a fuse." });
});

Deno.test("Word's equations keep their meaning", async () => {
  const m = (name, ...inside) =>
    `<m:${name}>${
      inside.map((each) => each.startsWith("<") ? each : `<m:r><m:t>${each}</m:t></m:r>`).join("")
    }</m:${name}>`;
  const equations = {
    "d= 1/2 w": ["d=", m("f", m("num", "1"), m("den", "2")), "w"],
    "(a+b)/c": [m("f", m("num", "a+b"), m("den", "c"))],
    "10^3 5": [m("sSup", m("e", "10"), m("sup", "3")), "5"],
    "√(x)root(3, y)": [m("rad", m("deg"), m("e", "x")), m("rad", m("deg", "3"), m("e", "y"))],
    "∫_0^n (x|y)": [m("nary", m("sub", "0"), m("sup", "n"), m("e", m("d", m("e", "x"), m("e", "y"))))],
    "[1, 2; 3, 4]": [m("m", m("mr", m("e", "1"), m("e", "2")), m("mr", m("e", "3"), m("e", "4")))],
  };
  const body = Object.values(equations).map((parts) => `<w:p>${m("oMathPara", m("oMath", ...parts))}</w:p>`);
  assert.deepEqual(await linesOf("a.docx", docxOf(body.join(""))), Object.keys(equations));
});

Deno.test("only a page's own headings are headings, whatever its code blocks hold", async () => {
  const html = "<h1>Install</h1><pre># as root\n```</pre><h2>Then</h2><p># 2 reboots</p>";
  assert.deepEqual(await passagesOf("a.html", html), [
    { heading: "Install", text: "# as root\n```" },
    { heading: "Install > Then", text: "# 2 reboots" },
  ]);
  const markdown = "# Install\n````md\n```\n# as root\n~~~\n````\n## Then\nReboot";
  assert.deepEqual((await passagesOf("a.md", markdown)).map(({ heading }) => heading), [
    "Install",
    "Install > Then",
  ]);
});

Deno.test("a page keeps its powers, its struck words, its ticks and the numbers of its lists", async () => {
  const html = `<p>10<sup>3</sup> on the 1<sup>st</sup> for <del>€20</del> €15</p>
    <p><input type="checkbox" checked>Paid <input type="checkbox">Sent</p>
    <ol type="a" start="2"><li>x<li value="27">y</ol><ol type="I" reversed><li>x<li>y</ol><ol start="0"><li>x</ol>`;
  assert.deepEqual(await linesOf("a.html", html), [
    "10^3 on the 1st for ~~€20~~ €15",
    "[x] Paid [ ] Sent",
    ...["b. x", "aa. y", "II. x", "I. y", "0. x"],
  ]);
});

Deno.test("a page is read in the encoding that it declares, unless it was saved anew as UTF-8", async () => {
  const html = '<meta charset="windows-1251"><p>Да';
  for (const bytes of [saveAs(html, "windows-1251"), Buffer.from(html)]) {
    assert.deepEqual(await linesOf("a.html", bytes), ["Да"]);
  }
});
