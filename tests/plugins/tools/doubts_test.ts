import assert from "node:assert/strict";
import { createTroupe } from "../../../mod.ts";
import { scripted } from "../../../testing/mod.ts";
import { rough } from "../mcp/support.ts";
import { folder } from "./fixture.ts";

Deno.test("a call that did nothing, or that got an answer, may be made again with nobody asked", async () => {
  using files = folder({ "a.txt": "tea" });
  const calls = [
    ["edit_file", { path: "a.txt", old_text: "coffee", new_text: "milk" }],
    ["write_file", { path: "../outside.txt", content: "milk" }],
    ["run_command", { command: "no-such-program" }],
    ["run_command", { command: "false" }],
    ["s__fail", {}],
  ];
  const script = scripted([{ calls }, { calls }, "done"]);
  const writer = { root: ".", approval: false };
  await using troupe = await createTroupe({
    dir: files.dir,
    plugins: [script],
    mcpServers: { s: rough() },
    toolSettings: {
      edit_file: writer,
      write_file: writer,
      run_command: { allow: ["no-such-program", "false"] },
    },
  });
  const tools = ["edit_file", "write_file", "run_command", "s"];
  const { status } = await troupe.run(troupe.agent({ name: "a", model: script.model, tools }), "Go").result;
  assert.equal(status, "completed");
  assert.doesNotMatch(JSON.stringify(script.requests[2].messages), /may have/);
});
