import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { COMMANDS } from "../../../apps/cli/commands.ts";
import { Project, until } from "../../support/cli.ts";
import { startModelServer } from "../../support/model_server.ts";
import { openDesk } from "./desk.ts";

Deno.test("init writes a project that runs with no key, and whose plugin works", async () => {
  await using model = await startModelServer(({ n }) =>
    n ? "Saved." : { calls: [["save_note", { text: "milk" }]] }
  );
  await using project = new Project();
  const config = ["-c", "team/agents.yaml"];
  const { code, stderr } = await project.run("init", "team");
  assert.equal(code, 0);
  assert.match(stderr, /SKILL\.md/);
  assert.match((await project.json("run", "assistant", "What is 6 * 7?", ...config)).content, /\b42\b/);

  const env = `${
    project.read("team/.env.example")
  }TROUPE_MODEL=openai/m\nOPENAI_API_KEY=key\nOPENAI_BASE_URL=${model.url}\n`;
  project.write("team/.env", Buffer.from(`\ufeff${env.replaceAll("\n", "\r\n")}`, "utf16le"));
  const { run_id } = await project.json("run", "assistant", "Note it", ...config);
  assert.equal((await project.json("approve", run_id, ...config)).content, "Saved.");
  assert.equal(project.read("team/notes.md"), "- milk\n");
  assert.equal(project.read("team/.troupe/.gitignore"), "*\n");
});

Deno.test("init overwrites nothing, and hides no config of another name", async () => {
  await using project = new Project({ "agents.yml": "mine", ".env.example": "mine too" });
  assert.deepEqual((await project.json("init")).kept, ["agents.yml", ".env.example"]);
  assert.deepEqual([project.read("agents.yml"), project.read(".env.example")], ["mine", "mine too"]);
  assert.ok(!existsSync(join(project.dir, "agents.yaml")));
});

Deno.test("list, check and graph describe the team, and make no store", async () => {
  await using desk = await openDesk(() => "Unused.");
  const { project } = desk;
  assert.match(
    (await project.run("list")).stdout,
    /clerk · agent on mock\/m\n {2}Handles orders\.\n {2}tools: refund, look_up\n/,
  );
  assert.match((await project.run("graph", "pair")).stdout, /^flowchart[^]*clerk[^]*-->/);
  const { code, stdout } = await project.run("check");
  assert.equal(code, 0);
  assert.match(stdout, /^pair +\d+ +[\d,]+ /m);
  assert.ok(!existsSync(join(project.dir, ".troupe")));
});

Deno.test("check places every mistake, and exits with 2", async () => {
  await using project = new Project({
    "agents.yaml": "agents:\n  - name: a\n    model: local/rules\n    tols: []\n    can_call: [b]\n",
  });
  const { exit, errors } = await project.json("check");
  assert.deepEqual([exit, errors.map(({ line }: { line: number }) => line)], [2, [4, 5]]);
  assert.match((await project.run("check")).stderr, /agents\.yaml:4:5: .*tools[^]*2 errors/);
});

Deno.test("mcp answers on standard output alone, and ends with its input", async () => {
  await using desk = await openDesk(({ n }) => n ? "Done." : { calls: [["look_up", { order: "7" }]] });
  const { child, seen, ended } = desk.project.start(["mcp"], { stdin: null });
  const params = { name: "clerk", arguments: { message: "Hello" } };
  child.stdin!.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`);
  await until("the answer", () => seen.stdout.endsWith("\n"));
  child.stdin!.end();
  const { code, stdout } = await ended;
  assert.deepEqual([code, JSON.parse(stdout).result.content[0].text], [0, "Done."]);
});

Deno.test("every command has an example of itself, which its help shows", async () => {
  for (const [name, [, load]] of Object.entries(COMMANDS)) {
    assert.ok((await load()).default.examples.some((line) => line.includes(`troupe ${name}`)), name);
  }
  await using project = new Project();
  const { code, stdout } = await project.run("runs", "prune", "--help");
  assert.equal(code, 0);
  assert.match(stdout, /--older-than[^]*Example:\n {2}troupe runs prune/);
});
