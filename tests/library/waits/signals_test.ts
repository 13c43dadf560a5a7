import assert from "node:assert/strict";
import { z } from "zod";
import { ago, DAY, HOUR } from "../../support/clock.ts";
import { storeTest } from "../../support/stores.ts";
import { teamWith, until } from "../../support/team.ts";
import { assertReplaysAlike, eventsOf, FORWARD, FULFIL, reaches, shop } from "./support.ts";

const NUMBERS = `
  - { name: gate, type: wait, signal: go }
  - { name: one, type: wait, signal: n, output_key: one, schema: { type: number } }
  - { name: two, type: wait, signal: n, output_key: two }
  - { name: all, type: sequential, steps: [gate, one, two] }`;

Deno.test("a signal's wait names its step, its signal and its times", async () => {
  await using troupe = await shop(FULFIL);
  const { waiting: [{ id, requestedAt, expiresAt, after, ...wait }] } = await troupe.run("fulfil", "Go")
    .result;
  assert.ok(id && after > 0);
  assert.equal(Math.round((Date.parse(expiresAt) - Date.parse(requestedAt)) / HOUR), 72);
  assert.deepEqual(wait, {
    kind: "signal",
    signal: "carrier",
    schema: { type: "object" },
    tool: "picked_up",
    arguments: {},
    callId: null,
    path: ["fulfil", "picked_up"],
  });
});

storeTest("a signal's wait outlives its team, and takes only a signal that fits", async (store) => {
  const first = await shop(FULFIL, { store });
  const { runId } = await first.run("fulfil", "Go").result;
  await first.close();
  await using troupe = await shop(FULFIL, { store });
  assert.equal((await troupe.store.get(runId)).lease, null);
  for (const answer of [{ approved: true }, { approved: false }, { value: {} }]) {
    await assert.rejects(troupe.answer(runId, answer).result, {
      code: "conflict",
      message: /signal "carrier"/,
    });
  }
  await assert.rejects(troupe.signal(runId, "carrier", 7).result, {
    code: "config_invalid",
    message: /schema/,
  });
  await assert.rejects(troupe.queue.signal(runId, "carrier", 7), { code: "config_invalid" });
  assert.deepEqual((await troupe.signal(runId, "carrier", { id: 7 }).result).variables.parcel, { id: 7 });
  await assert.rejects(troupe.signal(runId, "carrier", {}).result, { code: "conflict" });
  await assertReplaysAlike(troupe, runId);
  assert.deepEqual(troupe.log, []);
});

storeTest("early signals are kept in order, a key counts once, and a misfit is skipped", async (store) => {
  await using troupe = await shop(NUMBERS, { store });
  const { runId } = await troupe.run("all", "Go").result;
  for (const [payload, idempotencyKey] of [["x", "a"], [1, "b"], [1, "b"], [2, "c"]]) {
    assert.equal((await troupe.signal(runId, "n", payload, { idempotencyKey }).result).status, "waiting");
  }
  assert.deepEqual((await troupe.signal(runId, "go").result).variables, { one: 1, two: 2 });
  assert.match(troupe.warnings.join(), /skipped a signal/);
  await assertReplaysAlike(troupe, runId);
});

storeTest("a sender that repeats its key after the run has ended gets the result", async (store) => {
  await using troupe = await shop(FULFIL, { store });
  const { runId } = await troupe.run("fulfil", "Go").result;
  const send = (id) => troupe.signal(runId, "carrier", { id }, { idempotencyKey: "delivery-1" }).result;
  assert.deepEqual((await send(1)).variables.parcel, { id: 1 });
  assert.deepEqual((await send(1)).variables.parcel, { id: 1 });
  await assert.rejects(send(2), { code: "conflict", message: /another payload/ });
});

storeTest("a signal sent before a queued run starts is waiting for it", async (store) => {
  await using troupe = await shop(FULFIL, { store });
  const runId = await troupe.queue.submit("fulfil", "Go");
  await troupe.queue.signal(runId, "carrier", { id: 7 });
  troupe.queue.work();
  assert.deepEqual((await reaches(troupe, runId, "completed")).variables.parcel, { id: 7 });
});

storeTest("signals that two teams send at once are each used once", async (store) => {
  await using one = await shop(NUMBERS, { store });
  await using other = await shop(NUMBERS, { store });
  const { runId } = await one.run("all", "Go").result;
  await one.signal(runId, "go").result;
  await Promise.all([one.signal(runId, "n", 1).result, other.signal(runId, "n", 2).result]);
  assert.deepEqual(Object.values((await reaches(one, runId, "completed")).variables).sort(), [1, 2]);
});

Deno.test("a signal that comes while a step works is used without a pause", async () => {
  await using troupe = await teamWith([]);
  const book = () => troupe.queue.signal("r", "carrier", "P-1");
  const flow = troupe.sequential("flow", [
    book,
    troupe.wait("picked", { signal: "carrier", outputKey: "id" }),
  ]);
  assert.deepEqual((await troupe.run(flow, "Go", { runId: "r" }).result).variables, { id: "P-1" });
});

Deno.test("each element of a map, under a hand-off, takes a signal of its own", async () => {
  await using troupe = await teamWith([{ calls: [["handoff_to_each", { query: "Go" }]] }, "done"]);
  const picked = troupe.wait("picked", { signal: "carrier", schema: z.number() });
  troupe.map("each", { over: "[1, 2]", run: picked });
  const { runId, waiting } = await troupe.run(troupe.member("boss", { canCall: ["each"] }), "Go").result;
  assert.deepEqual(waiting.map(({ path }) => path), [["boss", "each", "picked"], ["boss", "each", "picked"]]);
  assert.equal((await troupe.signal(runId, "carrier", 1).result).waiting.length, 1);
  assert.equal((await troupe.signal(runId, "carrier", 2).result).content, "done");
  await assertReplaysAlike(troupe, runId);
});

Deno.test("a signal with no name, no run or no JSON is refused, and the wait stays open", async () => {
  await using troupe = await shop(FULFIL);
  const { runId, waiting } = await troupe.run("fulfil", "Go").result;
  await assert.rejects(troupe.signal("nobody", "carrier", {}).result, { code: "not_found" });
  await assert.rejects(troupe.signal(runId, "", {}).result, /signal's name/);
  await assert.rejects(troupe.signal(runId, "carrier", { id: 7n }).result, /payload/);
  assert.deepEqual((await troupe.resume(runId).result).waiting, waiting);
});

storeTest(
  "a signal that comes after the timeout is refused, although nothing has fired it",
  async (store) => {
    await using troupe = await shop(FULFIL, { store });
    const { runId } = await ago(4 * DAY, () => troupe.run("fulfil", "Go").result);
    await assert.rejects(troupe.signal(runId, "carrier", { id: 7 }).result, {
      code: "conflict",
      message: /timed out/,
    });
    const { error, variables } = await troupe.resume(runId).result;
    assert.deepEqual([error.code, variables.parcel], ["wait_timeout", undefined]);
  },
);

storeTest(
  "a signal that came in time wins, although no worker ran until after the timeout",
  async (store) => {
    await using troupe = await shop(FULFIL, { store });
    const { runId } = await ago(4 * DAY, () => troupe.run("fulfil", "Go").result);
    await ago(2 * DAY, () => troupe.queue.signal(runId, "carrier", { id: 7 }));
    troupe.queue.work();
    await reaches(troupe, runId, "completed");
    assert.deepEqual(troupe.log, FORWARD);
  },
);

storeTest("a signal that races its timeout has exactly one winner", async (store) => {
  const log = [];
  await using sender = await shop(FULFIL, { store, log });
  await using worker = await shop(FULFIL, { store, log });
  for (const margin of [200, 20, 5, 1, 0, -5]) {
    const { runId, waiting } = await ago(3 * DAY - 250, () => sender.run("fulfil", "Go").result);
    await until(() => Date.now() >= Date.parse(waiting[0].expiresAt) - margin);
    const racers = [sender.signal(runId, "carrier", {}), worker.resume(runId)];
    for (const { reason } of await Promise.allSettled(racers.map(({ result }) => result))) {
      if (reason) assert.equal(reason.code, "conflict");
    }
    const { status } = await sender.runs.get(runId);
    const resolutions = await eventsOf(sender, runId, "approval.resolved");
    assert.deepEqual(
      [status, log.splice(0)],
      resolutions[0].expired ? ["failed", [...FORWARD, "unbook", "refund"]] : ["completed", FORWARD],
    );
    assert.equal(resolutions.length, 1);
  }
});

storeTest("a fork keeps the signal before its cut, and waits for its own after it", async (store) => {
  await using troupe = await shop(NUMBERS, { store });
  const { runId } = await troupe.run("all", "Go").result;
  for (const [name, payload] of [["go"], ["n", 1], ["n", 2]]) {
    await troupe.signal(runId, name, payload).result;
  }
  const [, , { seq }] = await eventsOf(troupe, runId, "approval.requested");
  const fork = await troupe.fork(runId, { at: seq }).result;
  assert.deepEqual(fork.waiting.map(({ tool }) => tool), ["two"]);
  assert.deepEqual((await troupe.signal(fork.runId, "n", 9).result).variables, { one: 1, two: 9 });
  assert.deepEqual((await troupe.runs.get(runId)).variables, { one: 1, two: 2 });
});
