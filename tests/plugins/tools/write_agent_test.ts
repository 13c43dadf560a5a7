import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { afterTool, approveAll, lastText, probe, teamWith } from "../../support/team.ts";
import { folder } from "./fixture.ts";

const edit = (old_text, new_text, path = "a.txt") => ["edit_file", { path, old_text, new_text }];

/** The agent makes the calls that it is given, and answers with the last result. */
async function open(files, { tools = [], settings = {} } = {}) {
  const troupe = await teamWith(
    (request) => afterTool(request) ? lastText(request) : { calls: JSON.parse(lastText(request)) },
    {
      config: {
        agents: [{ name: "editor", tools: ["write_file", "edit_file", "run_code"] }],
        tool_settings: { file_reader: { root: files.dir }, run_code: { cpu_ms: 60_000 }, ...settings },
      },
      plugins: [{ name: "own", tools }],
      store: files.path("runs.db"),
    },
  );
  return Object.assign(troupe, {
    make: (...calls) => troupe.run("editor", JSON.stringify(calls)).result,
    read: (name = "a.txt") => readFileSync(files.path(name), "utf8"),
  });
}

Deno.test("an edit waits with its diff, is made once approved, and is undone by another Troupe", async () => {
  using files = folder({ "a.txt": "one\r\ntwo\r\n" });
  await using troupe = await open(files);
  const waiting = await troupe.make(edit("two", "three"));
  assert.equal(waiting.waiting[0].preview, "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n");
  assert.equal(troupe.read(), "one\r\ntwo\r\n");
  await approveAll(troupe, waiting);
  assert.equal(troupe.read(), "one\r\nthree\r\n");
  await using other = await open(files);
  await other.undo(waiting.runId).result;
  assert.equal(troupe.read(), "one\r\ntwo\r\n");
});

Deno.test("an edit that is denied, or that cannot be made, changes nothing", async () => {
  using files = folder({ "a.txt": "one" });
  await using troupe = await open(files);
  const { runId } = await troupe.make(edit("one", "two"));
  assert.match(await troupe.answer(runId, { approved: false }).text(), /denied/);
  assert.match((await troupe.make(edit("six", "two"))).content, /is not in it/);
  await troupe.undo(runId).result;
  assert.equal(troupe.read(), "one");
});

Deno.test("the edits of one reply, and of a script, are undone newest first", async () => {
  const settings = { write_file: { approval: false }, edit_file: { approval: false } };
  const code = `
    await tools.write_file({ path: "new/b.txt", content: "b" });
    await Promise.all([..."ab"].map((old_text) => tools.edit_file({ path: "a.txt", old_text, new_text: "-" })));`;
  for (const calls of [[edit("a", "-"), edit("b", "-")], [["run_code", { code }]]]) {
    using files = folder({ "a.txt": "a b" });
    await using troupe = await open(files, { settings });
    const { runId } = await troupe.make(...calls);
    assert.equal(troupe.read(), "- -");
    await troupe.undo(runId).result;
    assert.deepEqual([troupe.read(), existsSync(files.path("new"))], ["a b", false]);
  }
});

Deno.test("an edit in a script waits with its diff", async () => {
  using files = folder({ "a.txt": "one\n" });
  await using troupe = await open(files);
  const code = `return tools.write_file({ path: "a.txt", content: "two\\n" })`;
  const previews = [];
  await approveAll(
    troupe,
    await troupe.make(["run_code", { code }]),
    ({ preview }) => previews.push(preview),
  );
  assert.deepEqual([previews, troupe.read()], [
    ["--- a/a.txt\n+++ b/a.txt\n@@ -1,1 +1,1 @@\n-one\n+two\n"],
    "two\n",
  ]);
});

Deno.test("an undo keeps what a person has written since, and says so", async () => {
  using files = folder({ "a.txt": "one" });
  await using troupe = await open(files);
  const { runId } = await approveAll(troupe, await troupe.make(edit("one", "two")));
  files.write("a.txt", "mine");
  assert.match(JSON.stringify(await troupe.undo(runId).result), /it has changed since/);
  assert.equal(troupe.read(), "mine");
});

Deno.test("a user's own write_file and edit_file win over the built-in ones", async () => {
  using files = folder({ "a.txt": "one" });
  await using troupe = await open(files, { tools: [probe("write_file"), probe("edit_file")] });
  assert.equal((await troupe.make(edit("one", "two"))).content, "edit_file ran");
  assert.equal((await troupe.make(["write_file", { path: "a.txt", content: "" }])).content, "write_file ran");
  assert.equal(troupe.read(), "one");
});
