import assert from "node:assert/strict";
import { z } from "zod";
import { openStore } from "../../../plugins/stores/mod.ts";
import { serveShop } from "../../plugins/mcp/modern_server.ts";
import { ago, DAY } from "../../support/clock.ts";
import { storeTest } from "../../support/stores.ts";
import { callsThenDone, probe, resultsIn, teamWith, until, untilAborted } from "../../support/team.ts";
import { assertReplaysAlike, eventsOf, reaches } from "./support.ts";

const asks = callsThenDone(["ask_user", { question: "Which size?", choices: ["S", "L"] }]);
const pays = callsThenDone(["pay", { cents: 900 }]);

async function desk(script, store = "memory") {
  const troupe = await teamWith(script, { store });
  const pay = probe("pay", { parameters: z.object({ cents: z.number() }) });
  troupe.member("clerk", { tools: [pay, "ask_user"], approval: ["pay"], approvalTimeout: "48h" });
  return Object.assign(troupe, { paid: () => pay.calls.map(({ args }) => args.cents) });
}

const lastResults = (troupe) => resultsIn(troupe.requests.at(-1));

storeTest("a bad edit leaves the wait open, and a good one runs, is recorded and is told", async (store) => {
  await using troupe = await desk(pays, store);
  const { runId, waiting } = await troupe.run("clerk", "Go").result;
  for (const answer of [{ arguments: { cents: "five" } }, { arguments: [5] }, { value: 5 }]) {
    await assert.rejects(troupe.answer(runId, answer).result, { code: "config_invalid" });
  }
  assert.deepEqual((await troupe.runs.get(runId)).waiting, waiting);
  await troupe.answer(runId, { arguments: { cents: 512 } }).text();
  assert.match(lastResults(troupe)[0], /512/);
  const [asked] = await eventsOf(troupe, runId, "approval.requested");
  const [resolved] = await eventsOf(troupe, runId, "approval.resolved");
  const [started] = await eventsOf(troupe, runId, "tool.started");
  assert.deepEqual([asked.arguments, resolved.arguments], [{ cents: 900 }, { cents: 512 }]);
  assert.equal(waiting[0].callId, started.callId);
  await assertReplaysAlike(troupe, runId);
  assert.deepEqual(troupe.paid(), [512]);
});

for (
  const [way, answer] of Object.entries({
    "a value": (troupe, runId) => troupe.answer(runId, { value: "L" }).result,
    "the session's next message": (troupe) => troupe.run("clerk", "L", { session: "s" }).result,
    "a queued message": async (troupe) =>
      troupe.resume(await troupe.queue.submit("clerk", "L", { session: "s" })).result,
  })
) {
  storeTest(`a question is answered by ${way}, in another team`, async (store) => {
    await using first = await desk(asks, store);
    const { runId, waiting: [wait] } = await first.run("clerk", "Go", { session: "s" }).result;
    assert.deepEqual([wait.kind, wait.question, wait.choices], ["question", "Which size?", ["S", "L"]]);
    await using troupe = await desk(asks, store);
    const ended = await answer(troupe, runId);
    assert.deepEqual([ended.runId, ended.content, lastResults(troupe)], [runId, "done", ["L"]]);
    await assertReplaysAlike(troupe, runId);
  });
}

Deno.test("a question takes no bare yes, and no message from another user's session", async () => {
  await using troupe = await desk(asks);
  const { runId } = await troupe.run("clerk", "Go", { session: "s", user: "ann" }).result;
  await assert.rejects(troupe.answer(runId, { approved: true }).result, /needs a value/);
  assert.notEqual((await troupe.run("clerk", "L", { session: "s", user: "bob" }).result).runId, runId);
  await troupe.answer(runId, { approved: false, reason: "Private." }).text();
  assert.match(lastResults(troupe)[0], /Private/);
});

Deno.test("a session's next message approves nothing", async () => {
  await using troupe = await desk(pays);
  await troupe.run("clerk", "Go", { session: "s" }).result;
  await assert.rejects(troupe.run("clerk", "yes", { session: "s" }).result, { code: "conflict" });
  assert.deepEqual(troupe.paid(), []);
});

Deno.test("a fork from before an answer can be given another", async () => {
  await using troupe = await desk(asks);
  const { runId } = await troupe.run("clerk", "Go").result;
  await troupe.answer(runId, { value: "L" }).text();
  const [{ seq }] = await eventsOf(troupe, runId, "approval.requested");
  const fork = await troupe.fork(runId, { at: seq }).result;
  await troupe.answer(fork.runId, { value: "XL" }).text();
  assert.deepEqual(lastResults(troupe), ["XL"]);
});

for (
  const [kind, script, late] of [["an approval", pays, { approved: true }], ["a question", asks, {
    value: "L",
  }]]
) {
  storeTest(
    `${kind} that has expired is denied with that reason, and takes no late answer`,
    async (store) => {
      await using troupe = await desk(script, store);
      const { runId } = await ago(3 * DAY, () => troupe.run("clerk", "Go").result);
      await assert.rejects(troupe.answer(runId, late).result, { code: "conflict", message: /expired/ });
      troupe.queue.work();
      await reaches(troupe, runId, "completed");
      assert.match(lastResults(troupe)[0], /expired|in time/);
      const [{ approved, expired }] = await eventsOf(troupe, runId, "approval.resolved");
      assert.deepEqual([approved, expired, troupe.paid()], [false, true, []]);
      await assertReplaysAlike(troupe, runId);
    },
  );
}

storeTest("an approval that was given in time holds, however late a worker comes", async (store) => {
  await using troupe = await desk(pays, store);
  const { runId } = await ago(3 * DAY, () => troupe.run("clerk", "Go").result);
  await ago(2 * DAY, () => troupe.queue.answer(runId, { approved: true }));
  troupe.queue.work();
  await reaches(troupe, runId, "completed");
  assert.deepEqual(troupe.paid(), [900]);
});

Deno.test("a message to a session whose question has expired is read after the expiry", async () => {
  await using troupe = await desk((request) => request.messages.length > 1 ? "done" : asks(request));
  await ago(3 * DAY, () => troupe.run("clerk", "Go", { session: "s" }).result);
  assert.equal(await troupe.run("clerk", "L", { session: "s" }).text(), "done");
  const [expiry, message] = troupe.requests.at(-1).messages.slice(-2);
  assert.deepEqual([expiry.role, expiry.isError, message.role, message.content], ["tool", true, "user", "L"]);
});

storeTest("an MCP server's input_required is a question, which another team can answer", async (store) => {
  await using server = serveShop();
  const requestedSchema = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };
  const requests = { order: { message: "How many?", requestedSchema } };
  async function buyer() {
    const options = { store, mcpServers: { shop: { url: server.url } } };
    const troupe = await teamWith(callsThenDone(["shop__ask", { requests }]), options);
    troupe.member("buyer", { tools: ["shop"] });
    return troupe;
  }
  const first = await buyer();
  const { runId, waiting: [wait] } = await first.run("buyer", "Go").result;
  await first.close();
  assert.deepEqual([wait.kind, wait.tool, wait.question], ["question", "shop__ask", "How many?"]);
  await using troupe = await buyer();
  assert.match((await troupe.answer(runId, { value: "lots" }).result).waiting[0].question, /does not fit/);
  await troupe.answer(runId, { value: "3" }).text();
  assert.deepEqual(JSON.parse(lastResults(troupe)[0]), {
    state: "order-7",
    order: { action: "accept", content: { count: 3 } },
  });
  await assertReplaysAlike(troupe, runId);
});

Deno.test("a bad edit is refused while its run is being cancelled, and is not left for a resume", async () => {
  const store = await openStore("memory");
  const append = store.append.bind(store);
  const [ending, mayEnd] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  store.append = async (lease, entries, options) => {
    if (options?.release) await (ending.resolve(), mayEnd.promise);
    return await append(lease, entries, options);
  };
  await using troupe = await teamWith(callsThenDone(["pay", { cents: 900 }], ["watch"]), { store });
  const pay = probe("pay", { parameters: z.object({ cents: z.number() }), approval: true });
  const watch = probe("watch", { readOnly: true, run: (_args, { signal }) => untilAborted(signal) });
  const run = troupe.run(troupe.member("clerk", { tools: [pay, watch] }), "Go", { runId: "r" });
  await until(async () => watch.calls.length && (await eventsOf(troupe, "r", "approval.requested")).length);
  run.cancel();
  await ending.promise;
  let refusal;
  troupe.answer("r", { arguments: { cents: "five" } }).result.catch((error) => refusal = error);
  await until(async () => refusal || (await store.commands("r", 0)).length);
  mayEnd.resolve();
  assert.equal(refusal?.code, "config_invalid");
  assert.equal((await run.result).status, "cancelled");
  assert.deepEqual(await store.commands("r", 0), []);
});
