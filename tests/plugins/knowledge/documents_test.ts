import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync, symlinkSync, truncateSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { knowledge } from "../../../plugins/knowledge/mod.ts";
import { folder, load } from "../tools/fixture.ts";
import { docx, pdf, zip } from "./documents.ts";

function open({ dir, path }, sources = ["kb"]) {
  const loaded = load(knowledge, { dir, store: { location: path("runs.db") } });
  const search = (query) => loaded.call("search_knowledge", { query }, { agent: { knowledge: sources } });
  return { ...loaded, search };
}

Deno.test("a hit in a PDF names its page, and one in a Word file its heading", async () => {
  using files = folder({
    "kb/Manual.PDF": pdf(["Unpack the kettle.", "# 31 is the fuse of the café."]),
    "kb/terms.docx": docx(["# Returns", "Refunds take &lt;14 days.", "# Post", "Parcels leave on Mondays."]),
    "kb/stored.docx": docx(["Descale it monthly."], { deflate: false }),
  });
  await using kb = open(files);
  assert.equal(await kb.search("fuse"), "[1] kb/Manual.PDF (page 2)\n# 31 is the fuse of the café.");
  assert.equal(await kb.search("refund"), "[1] kb/terms.docx (Returns)\nRefunds take <14 days.");
  assert.match(await kb.search("descale"), /stored.docx/);
  assert.match(await kb.search("page"), /^No passage/);
  assert.deepEqual(kb.warnings, []);
});

Deno.test("each file that is skipped draws a warning, at every start, until it is mended", async () => {
  const key = `<${"ab".repeat(32)}>`;
  const trailer = `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >> /ID [<01> <01>]`;
  const skipped = {
    "torn.pdf": [pdf(["tea"]).subarray(0, 60), "it is damaged"],
    "empty.pdf": ["", "it is damaged"],
    "locked.pdf": [pdf(["tea"], { trailer }), "it needs a password"],
    "scan.pdf": [pdf([""]), "it holds no text"],
    "packed.pdf": [pdf(["tea"], { padding: 31_000_000 }), "a part of it unpacks to over"],
    "huge.pdf": ["", "it has 50000001 bytes"],
    "torn.docx": [docx(["tea"]).subarray(0, 100), "it is damaged"],
    "other.docx": [zip("sheet.xml", "<tea/>"), "it is damaged"],
    "blank.docx": [docx([]), "it holds no text"],
    "packed.docx": [docx(["tea ".repeat(3_000_000)]), "its text and formatting unpack to over"],
    "stored.docx": [
      docx(["tea ".repeat(3_000_000)], { deflate: false }),
      "its text and formatting unpack to over",
    ],
    "dense.docx": [docx(Array(90_000).fill("tea")), "its text and formatting have over 500000 tags"],
  };
  using files = folder({
    "kb/half.pdf": pdf(["", "tea"]),
    "kb/old.doc": "tea",
    "kb/more/prices.xlsx": "tea",
  });
  for (const [name, [content]] of Object.entries(skipped)) files.write(`kb/${name}`, content);
  truncateSync(files.path("kb/huge.pdf"), 50_000_001);
  symlinkSync("more", files.path("kb/link"));
  for (const _start of ["first", "later"]) {
    await using kb = open(files);
    assert.equal(await kb.search("tea"), "[1] kb/half.pdf (page 2)\ntea");
    const warnings = kb.warnings.join("\n");
    for (const [name, [, reason]] of Object.entries(skipped)) {
      assert.match(warnings, RegExp(`${name}: ${reason}`));
    }
    assert.match(warnings, /1 of the 2 pages of .*half.pdf cannot be searched/);
    assert.match(warnings, /not Markdown.*: more\/prices.xlsx, old.doc\./);
    assert.match(warnings, /link: it links to a folder/);
  }
  files.write("kb/torn.pdf", pdf(["samovar"]));
  await using kb = open(files);
  assert.match(await kb.search("samovar"), /torn.pdf \(page 1\)/);
  assert.doesNotMatch(kb.warnings.join(), /torn.pdf/);
});

Deno.test("a PDF with one damaged page gives its other pages, and the process lives", async () => {
  const damaged = pdf(["tea", "lost", "pots"]).toString("latin1").replace("6 0 obj", "6 0 xyz");
  using files = folder({ "kb/a.pdf": Buffer.from(damaged, "latin1"), "kb/b.pdf": pdf(["kettle"]) });
  await using kb = open(files);
  assert.equal(await kb.search("kettle"), "[1] kb/b.pdf (page 1)\nkettle");
  assert.equal(await kb.search("tea"), "[1] kb/a.pdf (page 1)\ntea");
  assert.match(kb.warnings.join(), /a.pdf/);
});

Deno.test("an index in the first release's tables reads its files again", async () => {
  using files = folder({ "kb/a.md": "tea", "kb/b.md": "\0\0\0\0", "manual.pdf": pdf(["kettle"]) });
  const sources = ["kb", "manual.pdf"];
  {
    await using kb = open(files, sources);
    await kb.search("tea");
  }
  const db = new DatabaseSync(
    files.path(`runs.db-knowledge/${readdirSync(files.path("runs.db-knowledge")).sort()[0]}`),
  );
  db.exec(`
    ALTER TABLE passages DROP COLUMN page;
    DROP INDEX passages_by_digest;
    ALTER TABLE passages DROP COLUMN digest;
    DROP TABLE warnings;
    PRAGMA user_version = 0;
    UPDATE passages SET text = 'as indexed' WHERE path LIKE '%a.md';`);
  db.close();
  await using kb = open(files, sources);
  assert.equal(await kb.search("tea"), "[1] kb/a.md\ntea");
  assert.equal(await kb.search("kettle"), "[1] manual.pdf (page 1)\nkettle");
  assert.match(kb.warnings.join("\n"), /^[^\n]*b.md: it is a binary file[^\n]*$/);
});
