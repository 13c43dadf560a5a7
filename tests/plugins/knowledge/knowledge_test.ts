import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { knowledge } from "../../../plugins/knowledge/mod.ts";
import { splitMarkdown } from "../../../plugins/knowledge/passages.ts";
import { until } from "../../support/cli.ts";
import { folder, load } from "../tools/fixture.ts";

function open({ dir, path }, location = path("runs.db")) {
  const loaded = load(knowledge, { dir, store: { location } });
  const search = (query, sources = ["kb"], max_results = 5) =>
    loaded.call("search_knowledge", { query, max_results }, { agent: { knowledge: sources } });
  const cited = async (...args) =>
    Array.from((await search(...args)).matchAll(/^\[\d+\] (\S+)/gm), ([, path]) => path);
  return { ...loaded, search, cited };
}

const indexIn = ({ path }) =>
  join(path("runs.db-knowledge"), readdirSync(path("runs.db-knowledge")).sort()[0]);

const shop = {
  "kb/about.md": "# About\n\nWe have sold tea by post for years, and are seldom asked for a refund.",
  "kb/returns.md": "# Returns\n\n## Money\n\nThe refund time is fourteen days.",
  "kb/more/post.html":
    "<style>p { color: teal }</style><h1>Post</h1><p>Parcels leave the café on <b>Mondays</b>.",
  "kb/other.txt": "退款需要十四天。\n\nधनवापसी में समय लगता है",
};

Deno.test("passages are ranked and cited, from Markdown, HTML and any script", async () => {
  using files = folder(shop);
  await using kb = open(files, "memory");
  assert.equal(
    await kb.search(`what's the "refund" time?`, ["kb"], 1),
    "[1] kb/returns.md (Returns > Money)\nThe refund time is fourteen days.",
  );
  assert.equal(
    await kb.search("parcel cafe"),
    "[1] kb/more/post.html (Post)\nParcels leave the café on Mondays.",
  );
  for (const query of ["如何退款", "समय"]) {
    assert.deepEqual(await kb.cited(query), ["kb/other.txt"]);
  }
  assert.match(await kb.search("teal"), /^No passage/);
  assert.deepEqual(readdirSync(files.dir), ["kb"]);
});

Deno.test("a document is found however it was saved", async () => {
  const text = "# Post\n\nParcels leave the café.\n";
  const saved = [
    Buffer.from("\uFEFF" + text.replaceAll("\n", "\r\n"), "utf16le"),
    Buffer.from(text, "latin1"),
    text.replace("Parcels", "\x1b[32mParcels\x1b[0m"),
  ];
  for (const content of saved) {
    using files = folder({ "kb/post.txt": content });
    await using kb = open(files, "memory");
    assert.equal(await kb.search("parcels"), "[1] kb/post.txt (Post)\nParcels leave the café.");
  }
});

Deno.test("no query is read as search syntax", async () => {
  using files = folder(shop);
  await using kb = open(files);
  const noise = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom('"', "*", "NOT", "AND", "NEAR(", "text:", "-", "\0"),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(noise, { maxLength: 5 }), async (parts) => {
      assert.match(await kb.search(`${parts.join(" ")} fourteen`), /returns\.md/);
    }),
    { seed: 5, numRuns: 50 },
  );
});

Deno.test("in a small folder, a change made just before a search is seen", async () => {
  using files = folder(shop);
  await using kb = open(files);
  for (const word of ["alpha", "gamma", "delta"]) {
    files.write("kb/new.md", word);
    assert.equal(await kb.search("alpha gamma delta"), `[1] kb/new.md\n${word}`);
  }
  rmSync(files.path("kb/new.md"));
  assert.deepEqual(await kb.cited("delta"), []);
});

Deno.test("a large folder is followed as it changes, and common words still find passages", async () => {
  using files = folder();
  for (let n = 0; n < 4200; n++) {
    files.write(`kb/${n % 3}/${n}.md`, `The note n${n} is on ${n % 2 ? "tea" : "pots"}.`);
  }
  await using kb = open(files);
  assert.equal((await kb.cited("the note on tea n6 n7"))[0], "kb/1/7.md");
  assert.equal((await kb.cited("the n7")).length, 5);
  assert.equal((await kb.cited("the")).length, 5);
  files.write("kb/1/7.md", "rewritten");
  assert.deepEqual(await kb.cited("n7"), []);
  const finds = (query, path) => until(path, async () => (await kb.cited(query)).join() === path);
  files.write("kb/new/deep/a.md", "samovar");
  await finds("samovar", "kb/new/deep/a.md");
  files.write("kb/new/deep/b.md", "kettle");
  await finds("kettle", "kb/new/deep/b.md");
  renameSync(files.path("kb/new"), files.path("kb/moved"));
  await finds("kettle", "kb/moved/deep/b.md");
  files.write("next/c.md", "strainer");
  renameSync(files.path("kb"), files.path("old"));
  renameSync(files.path("next"), files.path("kb"));
  await finds("strainer", "kb/c.md");
});

Deno.test("agents see only their own sources, and the default is ./knowledge", async () => {
  using files = folder({
    "kb/a.md": "tea",
    "kb-hr/pay.md": "tea",
    "knowledge/c.md": "tea",
    "kb/.draft.md": "tea",
    "list.csv": "tea",
  });
  symlinkSync("../kb-hr/pay.md", files.path("kb/link.md"));
  await using kb = open(files);
  const found = await Promise.all(
    [["kb"], ["kb-hr", "list.csv"], []].map((sources) => kb.cited("tea", sources)),
  );
  assert.deepEqual(found, [["kb/a.md"], ["kb-hr/pay.md", "list.csv"], ["knowledge/c.md"]]);
  assert.match(kb.warnings.join(), /link.md: it links to something outside/);
});

Deno.test("a binary file or a missing source is named, and the rest is searched", async () => {
  using files = folder({ "kb/a.md": "tea", "kb/b.md": "tea\0\0\0\0\0\0\0\0" });
  await using kb = open(files);
  assert.deepEqual(await kb.cited("tea", ["kb", "lost"]), ["kb/a.md"]);
  assert.match(kb.warnings.join("\n"), /b.md: it is a binary file.*\n.*lost: it does not exist/);
  await assert.rejects(kb.search("tea", ["lost"]), /nothing to search.*in lost/);
});

Deno.test("a later start reads only the files that changed", async () => {
  using files = folder(shop);
  {
    await using kb = open(files);
    await kb.search("refund");
  }
  // Indexing a file again would undo this.
  const db = new DatabaseSync(indexIn(files));
  db.exec("UPDATE passages SET text = 'as indexed' WHERE path LIKE '%returns.md'");
  db.close();
  files.write("kb/about.md", "No refund on samples.");
  await using kb = open(files);
  const found = await kb.search("refund");
  for (const pattern of [/as indexed/, /samples/]) assert.match(found, pattern);
});

Deno.test("a damaged index is rebuilt, and one that cannot be written is kept in memory", async () => {
  using files = folder(shop);
  const finds = async (warning, location) => {
    await using kb = open(files, location);
    assert.deepEqual(await kb.cited("fourteen"), ["kb/returns.md"]);
    assert.match(kb.warnings.join(), warning);
  };
  await finds(/^$/);
  for (
    const damage of [
      (bytes) => bytes.fill(7),
      (bytes) => bytes.fill(7, 4096),
      (bytes) => bytes.subarray(0, 5000),
    ]
  ) {
    writeFileSync(indexIn(files), damage(readFileSync(indexIn(files))));
    await finds(/damaged, so it is being rebuilt/);
  }
  await finds(/^$/);
  await finds(/kept in memory/, files.path("kb/about.md/runs.db"));
});

Deno.test("splitting loses no text, and a comment in code is no heading", () => {
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom("word ", "x".repeat(700), "👍", "\n\n", ". "), { size: "large" }),
      (parts) => {
        const texts = splitMarkdown(parts.join("")).map(({ text }) => text);
        assert.ok(texts.every((text) => text.length <= 1500 && text.isWellFormed()));
        assert.equal(texts.join("").replace(/\s/g, ""), parts.join("").replace(/\s/g, ""));
      },
    ),
    { seed: 5 },
  );
  assert.deepEqual(splitMarkdown("# A\n## B\n```\n# code\n```\n## C"), [
    { heading: "A > B", text: "```\n# code\n```" },
    { heading: "A > C", text: "C" },
  ]);
});
