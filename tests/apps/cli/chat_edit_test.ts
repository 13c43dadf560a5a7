import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Project } from "../../support/cli.ts";
import { type Received, type Script, startModelServer } from "../../support/model_server.ts";
import { inTerminal, terminalTest } from "../../support/pty.ts";
import { asked, openDesk } from "./desk.ts";

const CALLS: Record<string, [string, object]> = {
  fix: ["edit_file", { path: "main.c", old_text: "41", new_text: "42" }],
  add: ["write_file", { path: "new.txt", content: "seen\x1b[8m unseen\n" }],
};

function lastText(request: Received): string {
  const content = asked(request);
  return typeof content === "string" ? content : content.at(-1).text;
}

/** Makes the call that the user's message names. */
const editing: Script = (request) => {
  const call = CALLS[lastText(request)];
  return call ? { calls: [call] } : `Reply-${request.n}`;
};

async function openFolder() {
  const model = await startModelServer(editing);
  const project = new Project({ "main.c": "int answer = 41;\n" });
  Object.assign(project.env, {
    TROUPE_MODEL: "anthropic/m",
    ANTHROPIC_API_KEY: "sk-for-the-mock",
    ANTHROPIC_BASE_URL: model.url,
  });
  return {
    project,
    model,
    async [Symbol.asyncDispose]() {
      await project[Symbol.asyncDispose]();
      await model.close();
    },
  };
}

terminalTest(
  "with --edit each change is a diff to approve, and /undo takes back turn after turn",
  async () => {
    await using folder = await openFolder();
    const { project, model } = folder;
    const first = inTerminal(project, ["chat", "--edit"]);
    for (const [message, shown] of [["fix", "+int answer = 42;"], ["add", "+seen\\u001b[8m unseen"]]) {
      await first.expect("› ");
      first.type(`${message}\r`);
      await first.expect(shown);
      await first.expect("Run it?");
      first.type("y\r");
      await first.expect("completed");
    }
    first.type("thanks\r/undo\r\x04");
    const { stdout } = await first.ended;
    assert.match(stdout, /Undid write_file\(path: "new.txt"/);
    assert.deepEqual([project.read("main.c"), existsSync(join(project.dir, "new.txt"))], [
      "int answer = 42;\n",
      false,
    ]);

    const again = stdout.match(/troupe (chat [\w -]+)/)![1].split(" ");
    const second = await project.start(again, { stdin: "/undo\n/undo\nwell?\n" }).ended;
    assert.match(second.stdout, /Undid edit_file.*\nThere is nothing to undo/);
    assert.equal(project.read("main.c"), "int answer = 41;\n");
    assert.match(lastText(model.requests.at(-1)!), /undone[^]*edit_file[^]*well\?/);
  },
);

Deno.test("with no --edit, a model that asks to write changes nothing", async () => {
  await using folder = await openFolder();
  const { code } = await folder.project.start(["chat"], { stdin: "fix\n" }).ended;
  assert.deepEqual([code, folder.project.read("main.c")], [0, "int answer = 41;\n"]);
  assert.match(folder.model.requests[1].results[0], /There is no tool/);
});

Deno.test("--edit gives a config's agent the file tools, and /undo spares a file that has changed since", async () => {
  await using desk = await openDesk(editing, { tools: ["edit_file"] });
  const { project } = desk;
  const chat = (stdin: string) => project.start(["chat", "--edit", "--session", "s"], { stdin }).ended;
  const { code, stderr } = await chat("add\n");
  assert.equal(code, 3);
  await project.run("approve", stderr.match(/troupe approve (\S+)/)![1]);
  project.write("new.txt", "my own");
  assert.match((await chat("/undo\n")).stderr, /has changed since/);
  assert.equal(project.read("new.txt"), "my own");
});
