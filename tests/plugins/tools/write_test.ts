import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import * as fc from "fast-check";
import { applyPatch } from "diff";
import { Secrets } from "../../../core/team/secrets.ts";
import { decodeText } from "../../../core/util/text.ts";
import { builtinTools } from "../../../plugins/tools/mod.ts";
import { saveAs, SENTENCES } from "../../support/encodings.ts";
import { folder, load } from "./fixture.ts";

function writersIn({ dir, path }, { toolSettings = {}, ...host } = {}) {
  const loaded = load(builtinTools, {
    dir,
    toolSettings: { file_reader: { root: "." }, ...toolSettings },
    store: { location: path("data/runs.db") },
    ...host,
  });
  /** Makes a change, and returns what was saved, as a record would hold it, with the way to undo it. */
  async function change(name, args) {
    let saved;
    await loaded.call(name, args, { saveForUndo: (value) => saved = JSON.parse(JSON.stringify(value)) });
    return { saved, undo: (record = saved) => loaded.tool(name).undo(args, { saved: record }) };
  }
  return {
    ...loaded,
    write: (path, content) => change("write_file", { path, content }),
    edit: (path, old_text, new_text) => change("edit_file", { path, old_text, new_text }),
    read: (name) => readFileSync(path(name), "utf8"),
  };
}

const SAVED_AS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\uFEFF${text}`),
  (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
  (text) => Buffer.from(text, "utf16le"),
  (text) => Buffer.from(text.replaceAll("€", "\x80"), "latin1"),
];

Deno.test("a change keeps the file's encoding and line ends, and its undo restores every byte", async () => {
  using files = folder();
  const { write, edit } = writersIn(files);
  for (const encode of SAVED_AS) {
    for (const end of ["\n", "\r\n", "\r"]) {
      const saved = (text) => encode(text.replaceAll("\n", end));
      files.write("a.txt", saved("café\none\ntwo\nend"));
      const edited = await edit("a.txt", "one\ntwo\n", "$& 5 €\n");
      assert.deepEqual(readFileSync(files.path("a.txt")), saved("café\n$& 5 €\nend"));
      const written = await write("a.txt", "thé\nnoir\n");
      assert.deepEqual(readFileSync(files.path("a.txt")), saved("thé\nnoir\n"));
      await written.undo();
      await edited.undo();
      assert.deepEqual(readFileSync(files.path("a.txt")), saved("café\none\ntwo\nend"));
    }
  }
  assert.deepEqual(readdirSync(files.dir), ["a.txt"]);
});

Deno.test("a file in Windows-1251 is edited in that encoding", async () => {
  const text = SENTENCES["windows-1251"];
  using files = folder({ "a.txt": saveAs(text, "windows-1251") });
  await writersIn(files).edit("a.txt", "товара", "денег");
  assert.deepEqual(
    readFileSync(files.path("a.txt")),
    saveAs(text.replace("товара", "денег"), "windows-1251"),
  );
});

Deno.test("whatever the text, an edit does what its diff showed, and can be undone", async () => {
  using files = folder();
  const { edit, tool, read } = writersIn(files);
  const text = fc.array(fc.constantFrom("a", "é", "👍", "x\n", "y\r\n", " ")).map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(text, text, text, text, async (head, middle, tail, new_text) => {
      const [before, old_text] = [`${head}<${middle}>${tail}`, `<${middle}>`];
      files.write("a.txt", before);
      const diff = await tool("edit_file").preview({ path: "a.txt", old_text, new_text });
      const { undo } = await edit("a.txt", old_text, new_text);
      assert.ok(read("a.txt").startsWith(head) && read("a.txt").endsWith(tail));
      assert.equal(
        applyPatch(await decodeText(Buffer.from(before)), diff),
        await decodeText(Buffer.from(read("a.txt"))),
      );
      await undo();
      assert.equal(read("a.txt"), before);
    }),
    { seed: 18, numRuns: 40 },
  );
});

Deno.test("a preview is a unified diff, however much differs, and writes nothing", async () => {
  const lines = (word) => Array.from({ length: 3000 }, (_, n) => `${word} ${n}`).join("\n");
  using files = folder({ "a.txt": "one\r\ntwo\r\n", "long.txt": lines("old") });
  const { preview } = writersIn(files).tool("write_file");
  assert.equal(
    await preview({ path: "a.txt", content: "one\nthree\n" }),
    "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n",
  );
  assert.equal(
    await preview({ path: "new/b.txt", content: "hi\n" }),
    "--- /dev/null\n+++ b/new/b.txt\n@@ -0,0 +1,1 @@\n+hi\n",
  );
  assert.equal(
    applyPatch(lines("old"), await preview({ path: "long.txt", content: lines("new") })),
    lines("new"),
  );
  assert.deepEqual(readdirSync(files.dir).sort(), ["a.txt", "long.txt"]);
});

Deno.test("a change that cannot be made says why, and leaves the file whole", async () => {
  const content = {
    "a.txt": Buffer.from("aaa 👍"),
    "latin.txt": Buffer.from("café!", "latin1"),
    "kanji.txt": saveAs(SENTENCES.shift_jis, "shift_jis"),
    "image.png": Buffer.from([0x89, 0, 0, 0, 1, 2]),
    "torn.txt": Buffer.from([0xef, 0xbb, 0xbf, 0x61, 0xff]),
    "large.txt": Buffer.alloc(101, "x"),
  };
  using files = folder(content);
  symlinkSync("nowhere", files.path("dangling"));
  const { write, edit } = writersIn(files, { toolSettings: { write_file: { max_bytes: 100 } } });
  for (
    const [attempt, reason] of [
      [() => edit("a.txt", "aa", "b"), /more than once/],
      [() => edit("a.txt", "b", "c"), /is not in it/],
      [() => edit("a.txt", "", "c"), /is empty/],
      [() => edit("a.txt", "\ud83d", "c"), /half of a character/],
      [() => edit("lost.txt", "a", "b"), /does not exist/],
      [() => edit("latin.txt", "!", "→"), /windows-1252, which has no "→"/],
      [() => edit("kanji.txt", "返品", "交換"), /shift_jis, which can only be read/],
      [() => edit("torn.txt", "a", "b"), /not valid utf-8/],
      [() => write("image.png", "a"), /binary file/],
      [() => write("large.txt", "a"), /has 101 bytes, and the limit is 100/],
      [() => write("a.txt", "é".repeat(51)), /would have 102 bytes/],
      [() => write(".", "a"), /is a folder/],
      [() => write("new/", "a"), /name of a folder/],
      [() => write("a.txt/b", "a"), /lies under a file/],
      [() => write("dangling", "a"), /not a regular file/],
    ]
  ) await assert.rejects(attempt, { name: "NotDoneError", message: reason });
  await assert.rejects(write("../outside.txt", "a"), { name: "NotDoneError", message: /leads outside/ });
  await assert.rejects(write("n".repeat(300), "a"), { name: "NotDoneError", message: /name is too long/ });
  for (const [name, bytes] of Object.entries(content)) {
    assert.deepEqual(readFileSync(files.path(name)), bytes);
  }
  assert.equal(readdirSync(files.dir).length, 7);
});

Deno.test("a file keeps its mode and its links, and edits made together all hold", async () => {
  using files = folder({ "run.sh": "a b c" });
  chmodSync(files.path("run.sh"), 0o751);
  symlinkSync("run.sh", files.path("link"));
  const { edit, read } = writersIn(files);
  await Promise.all([edit("run.sh", "a", "1"), edit("link", "b", "2"), edit("run.sh", "c", "3")]);
  assert.equal(read("run.sh"), "1 2 3");
  assert.equal(statSync(files.path("run.sh")).mode & 0o777, 0o751);
  assert.ok(lstatSync(files.path("link")).isSymbolicLink());
});

Deno.test("nothing is written outside the reader's root", async () => {
  using files = folder({ "work/a.txt": "a", "other/b.txt": "b" });
  symlinkSync("../other", files.path("work/out"));
  symlinkSync("../other/missing", files.path("work/lost"));
  const { write } = writersIn(files, { toolSettings: { file_reader: { root: "work" } } });
  for (const path of ["../other/b.txt", "out/b.txt", "out/new/c.txt", files.path("c.txt")]) {
    await assert.rejects(write(path, "x"), /outside the working directory/);
  }
  for (const path of ["lost", "lost/c.txt", "lost/deep/c.txt"]) {
    await assert.rejects(write(path, "x"), /Cannot change/);
  }
  assert.deepEqual(readdirSync(files.path("other")), ["b.txt"]);
});

Deno.test("the config, credentials, the store and Git's files are never written", async () => {
  using files = folder({ "team.yaml": "agents: []", "keys/google.json": "{}", "package.json": "{}" });
  symlinkSync("team.yaml", files.path("alias.txt"));
  const env = { GOOGLE_APPLICATION_CREDENTIALS: files.path("keys/google.json") };
  const always = [
    ".env",
    "sub/.env.local",
    ".troupe/x",
    "data/runs.db",
    "data/runs.db-wal",
    ".git/hooks/pre-commit",
  ];
  always.push("team.yaml", "alias.txt", "agents.yaml", "Agents.TOML", "keys/google.json");
  const refused = /are private|team's own setup|belongs to Git/;
  for (const path of always) await assert.rejects(writersIn(files, { env }).write(path, "x"), refused);

  const told = writersIn(files, { env, setupFiles: [files.path("team.yaml"), files.path("plugins")] });
  for (const path of [...always, "plugins/new.ts"]) await assert.rejects(told.write(path, "x"), refused);
  await told.write("package.json", "[]");
  assert.deepEqual([told.read("team.yaml"), told.read("package.json")], ["agents: []", "[]"]);
});

Deno.test("an undo removes a new file with its folders, and refuses a file that has changed since", async () => {
  using files = folder({ "a.txt": "one" });
  const { write, edit, read } = writersIn(files);
  const created = await write("new/deep/b.txt", "b");
  assert.equal(await created.undo(), "Removed new/deep/b.txt.");
  assert.equal(existsSync(files.path("new")), false);
  assert.equal(await created.undo(), "new/deep/b.txt is as it was.");

  const { undo } = await edit("a.txt", "one", "two");
  files.write("a.txt", "two, and more");
  await assert.rejects(undo(), /Cannot restore "a.txt": it has changed since/);
  await assert.rejects(undo(null), /does not hold the file's old text/);
  assert.equal(read("a.txt"), "two, and more");
});

Deno.test("an undo saves only the changed lines, and never restores a redacted secret", async () => {
  const secrets = new Secrets();
  secrets.add("sk-0123456789");
  for (const encode of SAVED_AS) {
    const original = encode(`key: sk-0123456789\nport: 1\n${"# café\n".repeat(5000)}`);
    using files = folder({ "a.txt": original });
    const { edit } = writersIn(files);
    const port = await edit("a.txt", "port: 1", "port: 2");
    assert.ok(JSON.stringify(port.saved).length < 500);
    await port.undo(secrets.redactJson(port.saved));
    assert.deepEqual(readFileSync(files.path("a.txt")), original);

    const key = await edit("a.txt", "key:", "token:");
    await assert.rejects(key.undo(secrets.redactJson(key.saved)), /held a secret/);
    assert.match(await decodeText(readFileSync(files.path("a.txt"))), /^token: sk-0123456789\n/);
  }
});

Deno.test("the writers wait for approval unless it is switched off", () => {
  const { tool, plugin } = load(builtinTools, { toolSettings: { write_file: { approval: false } } });
  assert.deepEqual([tool("write_file").approval, tool("edit_file").approval], [false, true]);
  assert.equal(load(builtinTools).tool("write_file").approval, true);
  assert.deepEqual(plugin.defaultTools.filter((tool) => tool.readOnly || tool.idempotent), []);
});
