import assert from "node:assert/strict";
import process from "node:process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Project, until } from "../../support/cli.ts";
import { startModelServer } from "../../support/model_server.ts";
import { asked, asking, openDesk, refunding, stall } from "./desk.ts";

const chat = (project: Project, lines: string[], ...args: string[]) =>
  project.start(["chat", ...args], { stdin: lines.join("\n") }).ended;

Deno.test("piped lines are continued, pasted or plain messages of one conversation", async () => {
  await using desk = await openDesk(({ n }) => `Reply ${n}.`);
  const lines = [
    "\ufeffone\\\r",
    "two\r",
    "",
    "/paste",
    "/cost",
    "  x\\",
    "/submit",
    "/etc/hosts is odd",
    "/paste",
    "open",
  ];
  const { code, stdout } = await chat(desk.project, lines);
  assert.deepEqual([code, stdout], [0, "Reply 0.\nReply 1.\nReply 2.\nReply 3.\n"]);
  assert.deepEqual(desk.model.requests.map(asked), ["one\ntwo", "/cost\n  x\\", "/etc/hosts is odd", "open"]);
  assert.equal(desk.model.requests[3].body.messages.length, 8);
});

Deno.test("commands change the agent and the model, summarise, and start anew", async () => {
  await using desk = await openDesk(({ n }) => `Reply ${n}.`);
  const lines = [
    "one",
    "/agent editor",
    "/model other",
    "two",
    "/compact",
    "/state",
    "/cost",
    "/clear",
    "three",
    "/exit",
    "four",
  ];
  const { code, stdout } = await chat(desk.project, lines);
  const [, second, , last, ...more] = desk.model.requests.map(({ body }) => body);
  assert.deepEqual([code, second.model, second.messages[0].content], [0, "other", "You edit."]);
  assert.deepEqual([last.messages.length, more], [2, []]);
  assert.match(stdout, /summary +Reply 2\.[^]*3 model calls · 300 tokens in/);
});

Deno.test("a mistake or a failed turn ends nothing, and shows in the exit code", async () => {
  await using desk = await openDesk(({ n }) => n ? "Fine." : { status: 400 });
  const { code, stdout, stderr } = await chat(desk.project, [
    "/nope",
    "/agent nobody",
    "/model no/such",
    "one",
    "two",
  ]);
  assert.deepEqual([code, stdout, stderr.match(/^error:/gm)?.length], [1, "Fine.\n", 4]);
});

Deno.test("Ctrl+C cancels the request, and the next line goes on with the conversation", async () => {
  await using desk = await openDesk(({ n }) => n === 1 ? stall("Half") : `Reply ${n}.`);
  const { child, ended } = desk.project.start(["chat"], { stdin: "one\ntwo\nthree\n" });
  await until("the second request", () => desk.model.requests.length === 2);
  process.kill(child.pid!, "SIGINT");
  const { code, stdout } = await ended;
  assert.deepEqual([code, stdout], [0, "Reply 0.\nReply 2.\n"]);
  assert.match(desk.model.requests[2].raw, /Reply 0/);
});

Deno.test("piped lines never answer an approval", async () => {
  await using desk = await openDesk(refunding("1"));
  const { code, stderr } = await chat(desk.project, ["Refund it", "y"]);
  assert.deepEqual([code, desk.refunds(), desk.model.requests.length], [3, [], 1]);
  assert.match(stderr, /troupe approve /);
});

Deno.test("a long conversation is summarised at 20,000 tokens", async () => {
  await using desk = await openDesk(() => "Noted.", { context: { keep_turns: 1 } });
  const { stderr } = await chat(desk.project, ["word ".repeat(12_000), "text ".repeat(12_000)]);
  assert.match(stderr, /summarised/);
  assert.doesNotMatch(desk.model.requests.at(-1)!.raw, /word word/);
});

Deno.test("with no config, a helper reads the folder and its skills, with a key that is kept nowhere", async () => {
  const key = "sk-given-on-the-command-line";
  await using model = await startModelServer(({ results }) =>
    results.length ? `It says ${results[0]} ${key}` : { calls: [["file_reader", { path: "main.c" }]] }
  );
  await using project = new Project({
    "main.c": "int answer;",
    "skills/audit/SKILL.md": "---\nname: audit\ndescription: Audits code.\n---\nCount the globals.",
  });
  const { code, stdout, stderr } = await project.start([
    "chat",
    "--provider",
    "anthropic",
    "--api-key",
    key,
    "--debug",
  ], { stdin: "/skill\n/skill audit\nLook at main.c\n", env: { ANTHROPIC_BASE_URL: model.url } }).ended;
  const [{ headers, body, raw }] = model.requests;
  assert.deepEqual([code, JSON.stringify(headers).includes(key), body.model], [0, true, "claude-sonnet-5-6"]);
  const tools = body.tools.map(({ name }: { name: string }) => name).sort();
  assert.deepEqual(tools, ["file_reader", "grep", "list_files", "load_skill", "run_command"]);
  assert.match(raw, /Count the globals\.\\n\\nLook at main\.c/);
  assert.match(stdout, /audit +Audits code\.[^]*int answer;/);
  const kept = readdirSync(join(project.dir, ".troupe")).map((name) =>
    readFileSync(join(project.dir, ".troupe", name))
  );
  assert.ok(![stdout, stderr, ...kept].some((text) => text.includes(key)));
});

Deno.test("a key from the command line goes to the agent's own provider, and to no other", async () => {
  await using desk = await openDesk(() => "Fine.", { model: "anthropic/m" });
  await desk.project.start(["chat", "--api-key", "sk-only-for-anthropic"], {
    stdin: "one\n/agent editor\ntwo\n/model mock/m\nthree\n",
    env: { ANTHROPIC_BASE_URL: desk.model.url },
  }).ended;
  const hasKey = desk.model.requests.map(({ headers }) => JSON.stringify(headers).includes("sk-only"));
  assert.deepEqual(hasKey, [true, false, false]);
});

Deno.test("a key from the command line keeps the default model's settings, and reaches a fallback", async () => {
  await using model = await startModelServer(({ n }) => n ? "Fine." : { status: 503, body: {} });
  await using project = new Project({
    "agents.yaml": {
      defaults: { model: { litellm_model: "groq/first", temperature: 0.1 } },
      providers: { groq: { base_url: model.url, max_retries: 0 } },
      agents: [{ name: "clerk", fallback: ["groq/second"] }],
    },
  });
  await project.start(["chat", "--api-key", "sk-for-groq"], { stdin: "Hello\n" }).ended;
  assert.deepEqual(model.requests.map(({ body, headers }) => [body.model, headers.authorization]), [
    ["first", "Bearer sk-for-groq"],
    ["second", "Bearer sk-for-groq"],
  ]);
  assert.equal(model.requests[0].body.temperature, 0.1);
});

Deno.test("a piped message that never ends is refused, by chat and by run", async () => {
  await using desk = await openDesk(() => "Fine.");
  for (const args of [["chat"], ["run", "clerk", "-"]]) {
    const { code, stderr } = await desk.project.start(args, { stdin: "x".repeat(32 * 2 ** 20 + 1) }).ended;
    assert.deepEqual([code, stderr], [2, "error: The message on standard input is over 32 MiB.\n"]);
  }
});

Deno.test("the next line answers a question, and one that is left open is asked again", async () => {
  await using desk = await openDesk(asking, { tools: ["ask_user"] });
  const left = await chat(desk.project, ["Hello"], "--session", "s", "--label", "tenant=acme");
  assert.deepEqual([left.code, left.stderr.includes("troupe answer")], [3, true]);
  const other = await chat(desk.project, ["/state"], "--session", "s", "--label", "tenant=birch");
  assert.doesNotMatch(other.stdout + other.stderr, /Which one/);
  const { code, stdout, stderr } = await chat(
    desk.project,
    ["/state", "2", "/cost"],
    "--session",
    "s",
    "--label",
    "tenant=acme",
  );
  assert.deepEqual([code, stderr.includes("Which one?")], [0, true]);
  assert.match(stdout, /Told: blue\n2 model calls/);
  assert.equal((await desk.project.json("runs", "list", "--label", "tenant=acme")).runs.length, 1);
  const listed = (tenant) => desk.project.json("sessions", "list", "--label", `tenant=${tenant}`);
  assert.deepEqual([(await listed("acme")).sessions[0].tenant, (await listed("birch")).sessions], [
    "acme",
    [],
  ]);
});
