import assert from "node:assert/strict";
import process from "node:process";
import { Buffer } from "node:buffer";
import { Project, until } from "../../support/cli.ts";
import { chatChunk } from "../../support/model_server.ts";
import { asked, openDesk, stall } from "./desk.ts";

const HOSTILE = "a\x1b]0;title\x07b\x1b[2Jc\x9b1md\re\x08f";
// deno-lint-ignore no-control-regex
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/;

Deno.test("a pipe gets the last answer alone, and standard error gets the progress", async () => {
  const replies = [
    { text: "Let me look.", calls: [["look_up", { order: "7" }]] as [string, object][] },
    "A draft.",
    { frames: [chatChunk({ content: "Broken " })] },
    "The answer.",
  ];
  await using desk = await openDesk(({ n }) => replies[n]);
  const { code, stdout, stderr } = await desk.project.run("run", "pair", "Hello", "--run-id", "r1");
  assert.deepEqual([code, stdout], [0, "The answer.\n"]);
  assert.match(
    stderr,
    /run r1[^]*clerk[^]*plugin chatter[^]*look_up\(order: "7"\) · found 7[^]*editor[^]*trying again/,
  );
  // Three whole replies, and an estimate of 53 tokens in and 2 out for the one that broke off.
  assert.match(stderr, /completed · .* · 3 model calls · 353 tokens in, 32 out · \$0\.0673\n$/);
});

Deno.test("the message, variables and files reach the model as they were given", async () => {
  await using desk = await openDesk(() => "Fine.", { system_prompt: "{{ vars.count + 1.0 }} {{ vars.id }}" });
  desk.project.write("scan.dat", Buffer.from("89504e470d0a1a0a", "hex"));
  desk.project.write("note.txt", "Räksmörgås");
  const flags = [
    "--var",
    "count=2",
    "--var",
    "id=12345678901234567890",
    "--file",
    "scan.dat",
    "--file",
    "note.txt",
  ];
  const stdin = Buffer.from("\ufeffHej\r\ndå\r\n", "utf16le");
  assert.equal((await desk.project.start(["run", "clerk", "-", ...flags], { stdin }).ended).code, 0);
  const [system, { content: [text, image, note] }] = desk.model.requests[0].body.messages;
  assert.deepEqual([system.content, text.text], ["3 12345678901234567890", "Hej\ndå"]);
  assert.match(image.image_url.url, /^data:image\/png;base64,iVBOR/);
  assert.match(note.text, /Räksmörgås/);
});

Deno.test("a message may start with a dash", async () => {
  await using desk = await openDesk(asked);
  assert.equal((await desk.project.json("run", "clerk", "-very cold today")).content, "-very cold today");
});

Deno.test("control characters from a model or a tool are never printed, and JSON keeps them escaped", async () => {
  await using desk = await openDesk(({ results }) =>
    results.length ? HOSTILE : { calls: [["look_up", { order: HOSTILE }]] }
  );
  const plain = await desk.project.run("run", "clerk", "Hello", "--run-id", "r1", "--debug");
  const events = await desk.project.run("run", "clerk", "Hello", "--events");
  const shown = await desk.project.run("runs", "show", "r1");
  for (const { code, stdout, stderr } of [plain, events, shown]) {
    assert.equal(code, 0);
    assert.doesNotMatch(stdout + stderr, CONTROL);
  }
  const lines = events.stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual([lines[0].type, lines.at(-1).result.content], ["run.started", HOSTILE]);
  for (const category of ["state", "context", "requests"]) assert.ok(plain.stderr.includes(`[${category}]`));
});

Deno.test("an answer that was cut off is printed and fails, unless its agent allows that", async () => {
  await using desk = await openDesk(() => ({ text: "Half", cutOff: true }));
  const { code, stdout, stderr } = await desk.project.run("run", "clerk", "Hello");
  assert.deepEqual([code, stdout], [1, "Half\n"]);
  assert.match(stderr, /error: .*max_tokens[^]*troupe resume/);
  assert.doesNotMatch(stderr, /warning:/);
  desk.configure({ allow_incomplete: true });
  const allowed = await desk.project.run("run", "clerk", "Hello");
  assert.deepEqual([allowed.code, allowed.stdout], [0, "Half\n"]);
  assert.match(allowed.stderr, /warning: .*max_tokens/);
});

Deno.test("wrong usage exits with 2 and names the cause, before any model call", async () => {
  await using desk = await openDesk(() => "Unused.");
  const cases: [string[], RegExp][] = [
    [["run", "clrk", "Hello"], /clerk/],
    [["run", "clerk", "two", "words"], /quotes/],
    [["run", "clerk", "-"], /Standard input is empty/],
    [["run", "clerk", "Hello", "--file", "gone.png"], /gone\.png: there is no such file/],
    [["run", "clerk", "Hello", "--limit", "steps=3"], /max_steps/],
  ];
  for (const [args, cause] of cases) {
    const { exit, error } = await desk.project.json(...args);
    assert.deepEqual([exit, error.code], [2, "config_invalid"]);
    assert.match(error.message, cause);
  }
  assert.equal(desk.model.requests.length, 0);
});

Deno.test("Ctrl+C hangs up on the model and exits with 130", async () => {
  await using desk = await openDesk(() => stall("Half"));
  const { child, ended } = desk.project.start(["run", "clerk", "Hello", "--run-id", "r1"]);
  await until("the request", () => desk.model.requests.length);
  process.kill(child.pid!, "SIGINT");
  const { code, stdout, stderr } = await ended;
  assert.deepEqual([code, stdout], [130, ""]);
  assert.match(stderr, /troupe resume r1/);
});

Deno.test("a closed pipe cancels the run quietly, and the exit code says so", async () => {
  const closed = Promise.withResolvers<void>();
  await using desk = await openDesk(() => closed.promise.then(() => stall("More")));
  const { child, ended } = desk.project.start(["run", "clerk", "Hello", "--events", "--run-id", "r1"]);
  await until("the request", () => desk.model.requests.length);
  child.stdout!.once("close", closed.resolve).destroy();
  const { code, stderr } = await ended;
  assert.deepEqual([code, stderr], [130, ""]);
  assert.equal((await desk.project.json("runs", "show", "r1")).status, "cancelled");
});

Deno.test("what a plugin throws outside a call is reported without a stack trace", async () => {
  await using project = new Project({
    "agents.yaml": { plugins: ["./bad.mjs"], agents: [{ name: "a", model: "local/rules" }] },
    "bad.mjs": `export default { name: "bad", middleware: { model() {
      setTimeout(() => { throw new Error("stray"); });
      return new Promise((resolve) => setTimeout(resolve, 60_000));
    } } };`,
  });
  const { code, stderr } = await project.run("run", "a", "Hello");
  assert.equal(code, 1);
  assert.match(stderr, /error: stray\n$/);
});

Deno.test("the pages that an answer cites are shown beside it, and in its trace", async () => {
  const page = { url: "https://example.com/tides", title: "Tides\x07" };
  await using project = new Project({
    "agents.yaml": { plugins: ["./search.mjs"], agents: [{ name: "a", model: "searching/m" }] },
    "search.mjs": `export default { name: "search", providers: [{ name: "searching",
      stream: async () => ({ text: "At noon.", toolCalls: [], stopReason: "end_turn",
        usage: { inputTokens: 1, outputTokens: 1, cachedTokens: 0 }, citations: [${
      JSON.stringify(page)
    }] }) }] };`,
  });
  const { stdout, stderr } = await project.run("run", "a", "When?", "--run-id", "r1");
  assert.equal(stdout, "At noon.\n");
  for (const shown of [stderr, (await project.run("runs", "show", "r1")).stderr]) {
    assert.match(shown, /Sources:\n {2}Tides · https:\/\/example.com\/tides\n/);
  }
});
