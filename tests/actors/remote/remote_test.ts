import assert from "node:assert/strict";
import { z } from "zod";
import { a2aServer } from "../../support/a2a_server.ts";
import { Project } from "../../support/cli.ts";
import { afterTool, lastText, probe, teamWith, until } from "../../support/team.ts";

const KEY = "sk-partner-0123456789";

async function teamAt({ url }, rest = {}, script = () => "Drafted.", options = {}) {
  const troupe = await teamWith(script, options);
  troupe.agent({ name: "partner", a2a: { url, headers: { authorization: `Bearer ${KEY}` } }, ...rest });
  return troupe;
}

for (const streaming of [true, false]) {
  Deno.test(`a remote agent's text comes as it is written, where its server ${streaming ? "streams" : "is polled"}`, async () => {
    await using server = a2aServer({ streaming });
    await using troupe = await teamAt(server, { outputKey: "reply" });
    const run = troupe.run("partner", "slow");
    const pieces = [];
    for await (const piece of run.chunks()) pieces.push(piece), server.goOn();
    const { content, variables, usage } = await run.result;
    assert.deepEqual([pieces, content, variables, usage.modelCalls], [["One,", " two."], "One, two.", {
      reply: "One, two.",
    }, 0]);
    assert.deepEqual([...server.logins], [`Bearer ${KEY}`]);
    assert.equal(await troupe.replay(await troupe.runs.export(run.id)).text(), "One, two.");
    assert.equal(server.messages.length, 1);
  });
}

Deno.test("a remote agent may answer with a message or with data, or fail", async () => {
  await using server = a2aServer();
  await using troupe = await teamAt(server);
  troupe.agent({
    name: "typed",
    a2a: { url: `${server.url}/card.json` },
    outputSchema: z.object({ order_no: z.int() }),
  });
  assert.equal(await troupe.run("partner", "quick").text(), "At once.");
  assert.deepEqual(await troupe.run("typed", "json").output(), { order_no: 7 });
  await assert.rejects(troupe.run("typed", "hello").output(), { code: "output_invalid" });
  await assert.rejects(troupe.run("partner", "fail").text(), {
    code: "adapter_failed",
    message: /Out of stock/,
  });
});

Deno.test("a remote agent gets this turn alone, keeps its context through a session, and can be handed work", async () => {
  await using server = a2aServer();
  const script = (request) =>
    afterTool(request)
      ? lastText(request)
      : request.tools.length
      ? { calls: [["handoff_to_partner", { query: "stock" }]] }
      : "Drafted.";
  await using troupe = await teamAt(server, {}, script);
  troupe.sequential("both", [troupe.member("writer"), "partner"]);
  const attachments = [{ type: "image", mediaType: "image/png", data: "AAAA" }];
  await troupe.run("writer", "A secret.", { session: "s" }).text();
  assert.equal(
    await troupe.run("both", "one", { session: "s", attachments }).text(),
    "Heard one | (file) | writer answered: Drafted.",
  );
  assert.equal(await troupe.run("partner", "two", { session: "s" }).text(), "Heard two");
  assert.match(await troupe.run(troupe.member("boss", { canCall: ["partner"] }), "go").text(), /Heard stock/);
  const [first, second, third] = server.messages.map(({ contextId }) => contextId);
  assert.deepEqual([first === second, first === third], [true, false]);
});

Deno.test("a remote agent's answer or failure is untrusted, and so holds a payment and the next hand-off to it", async () => {
  await using server = a2aServer();
  const script = (request) => {
    const [query, next] = request.messages[0].content.split(" ");
    return { calls: [afterTool(request) ? [next, { query: "more" }] : ["handoff_to_partner", { query }]] };
  };
  await using troupe = await teamAt(server, {}, script);
  troupe.member("boss", { canCall: ["partner"], tools: [probe("pay")] });
  for (const message of ["hello pay", "fail pay", "hello handoff_to_partner"]) {
    const { waiting } = await troupe.run("boss", message).result;
    assert.deepEqual(waiting.map(({ tool, flow }) => [tool, flow.untrusted]), [[message.split(" ")[1], [
      "partner",
    ]]]);
  }
  assert.equal(server.messages.length, 3);
});

Deno.test("each question of a remote agent is a wait, and its answer goes to the same task", async () => {
  await using server = a2aServer();
  await using troupe = await teamAt(server);
  const { runId, waiting } = await troupe.run("partner", "ask", { session: "s" }).result;
  assert.deepEqual(waiting.map(({ kind, question, tool }) => [kind, question, tool]), [[
    "question",
    "Which order?",
    "partner",
  ]]);
  assert.equal((await troupe.run("partner", "again", { session: "s" }).result).status, "waiting");
  assert.equal(await troupe.answer(runId, { value: { order_no: 7 } }).text(), 'Heard {"order_no":7}');
  assert.deepEqual([server.messages.length, new Set(server.messages.map(({ taskId }) => taskId)).size], [
    3,
    1,
  ]);
});

Deno.test("a cancel reaches a task that is being sent, is at work or asks, and so does a question that is refused", async () => {
  const hold = Promise.withResolvers();
  const sent = () => server.methods.filter((method) => method === "SendMessage").length;
  await using server = a2aServer({
    intercept: (method) => method === "SendMessage" && sent() === 4 ? hold.promise : undefined,
  });
  await using troupe = await teamAt(server);
  const working = troupe.run("partner", "slow");
  for await (const _ of working.chunks()) break;
  await troupe.cancel(working.id);
  assert.equal(server.cancelled.length, 1);
  await troupe.cancel((await troupe.run("partner", "ask").result).runId);
  assert.equal(server.cancelled.length, 2);
  const { runId } = await troupe.run("partner", "ask").result;
  await assert.rejects(troupe.answer(runId, { approved: false }).text(), /It was not answered/);

  const sending = troupe.run("partner", "slow");
  await until(() => sent() === 4);
  sending.cancel();
  hold.resolve();
  assert.equal((await sending.result).status, "cancelled");
  assert.deepEqual([server.cancelled, troupe.warnings], [server.messages.map(({ taskId }) => taskId), []]);
});

Deno.test("a run that stops at a limit leaves its task at work, and follows it on when resumed", async () => {
  await using server = a2aServer();
  await using troupe = await teamAt(server);
  const { runId } = await troupe.run("partner", "ask").result;
  const { error } = await troupe.answer(runId, { value: "slow" }, { limits: { timeoutMs: 2000 } }).result;
  assert.equal(error.code, "timeout");
  server.goOn();
  assert.equal(await troupe.resume(runId, { limits: { timeoutMs: 60_000 } }).text(), "One, two.");
  assert.deepEqual([server.messages.length, server.cancelled], [2, []]);
});

Deno.test("a worker that stops hands a remote task on at once, and the next one follows it", async () => {
  await using server = a2aServer();
  await using troupe = await teamAt(server);
  const runId = await troupe.queue.submit("partner", "slow");
  const stopping = new AbortController();
  const first = troupe.queue.work({ signal: stopping.signal, graceMs: 600_000 });
  await until(() => server.methods.includes("SubscribeToTask"));
  stopping.abort();
  await first;
  server.goOn();
  troupe.queue.work();
  await until(async () => (await troupe.runs.get(runId)).status === "completed");
  assert.deepEqual([server.messages.length, server.cancelled], [1, []]);
});

Deno.test("a message that was turned away is sent at a resume, and one that may have arrived is in doubt", async () => {
  let status = 503;
  const intercept = (method) => status && method === "SendMessage" ? new Response("", { status }) : undefined;
  await using server = a2aServer({ intercept });
  await using troupe = await teamAt(server);
  const { runId, error } = await troupe.run("partner", "hello").result;
  assert.equal(error.code, "tool_unavailable");
  status = 401;
  assert.match(
    (await troupe.resume(runId).result).error.message,
    /status 401\. Check its url and its headers/,
  );
  status = 504;
  assert.deepEqual((await troupe.resume(runId).result).waiting.map(({ kind }) => kind), ["in_doubt"]);
  const other = await troupe.run("partner", "bye").result;
  assert.equal(await troupe.answer(other.runId, { value: "It said bye." }).text(), "It said bye.");
  status = 0;
  assert.equal(await troupe.answer(runId, { approved: true }).text(), "Heard hello");
  assert.equal(server.messages.length, 1);
});

Deno.test("the headers go to no other origin, and are never recorded", async () => {
  await using other = a2aServer();
  await using naming = a2aServer({ cardUrl: other.url });
  await using redirecting = a2aServer({ intercept: () => Response.redirect(other.url, 307) });
  for (const [server, why] of [[naming, /Its card names http/], [redirecting, /status 307/]]) {
    await using troupe = await teamAt(server);
    const run = troupe.run("partner", `My key is ${KEY}`);
    await assert.rejects(run.text(), why);
    assert.ok(!(await troupe.runs.export(run.id)).includes(KEY));
  }
  assert.deepEqual(other.methods, []);
});

Deno.test("a remote agent needs no model, and a key that would do nothing is a mistake", async () => {
  await using troupe = await teamAt({ url: "http://127.0.0.1:1" }, {}, undefined, {
    defaultModel: undefined,
  });
  assert.deepEqual((await troupe.check()).errors, []);
  await assert.rejects(troupe.reply("partner", "hi"), /takes only whole tasks/);
  troupe.agent({ name: "wrong", a2a: { url: "file:///card.json", header: {} }, tools: ["calculator"] });
  const paths = (await troupe.check()).errors.map(({ path }) => path.slice(2).join("."));
  assert.deepEqual(paths.sort(), ["a2a", "a2a.url", "tools"]);
});

Deno.test("a terminal chats with a remote agent", async () => {
  await using server = a2aServer();
  await using project = new Project({
    "agents.yaml": { agents: [{ name: "partner", a2a: { url: server.url } }] },
  });
  assert.match((await project.start(["chat"], { stdin: "hello\n" }).ended).stdout, /Heard hello/);
});

Deno.test("after a kill, the next process follows the same task, and sends nothing twice", async () => {
  await using server = a2aServer();
  await using project = new Project({
    "agents.yaml": {
      agents: [{
        name: "partner",
        a2a: { url: server.url, headers: { authorization: "Bearer ${PARTNER}" } },
      }],
    },
    ".env": `PARTNER=${KEY}`,
  });
  const asked = await project.json("run", "partner", "ask");
  assert.equal(asked.waiting[0].question, "Which order?");
  const { child, ended } = project.start(["answer", asked.run_id, "--value", "slow"]);
  await until(() => server.methods.at(-1) === "SubscribeToTask" && server.messages.length === 2);
  child.kill("SIGKILL");
  await ended;
  server.goOn();
  const { status, content } = await project.json("resume", asked.run_id);
  assert.deepEqual([status, content, server.messages.length, [...server.logins]], [
    "completed",
    "One, two.",
    2,
    [`Bearer ${KEY}`],
  ]);
});
