import assert from "node:assert/strict";
import { ago, DAY, HOUR } from "../../support/clock.ts";
import { storeTest } from "../../support/stores.ts";
import { assertReplaysAlike, eventsOf, FORWARD, FULFIL, reaches, shop } from "./support.ts";

const NAP = `
  - { name: nap, type: wait, for: 1h }
  - { name: all, type: sequential, steps: [charge, nap, mail] }`;

storeTest("a timer takes no answer, and a resume fires it only once it is due", async (store) => {
  await using troupe = await shop(NAP, { store });
  const { runId, waiting } = await ago(2 * HOUR, async () => {
    const first = await troupe.run("all", "Go").result;
    await assert.rejects(troupe.answer(first.runId, { approved: true }).result, { code: "conflict" });
    assert.deepEqual((await troupe.resume(first.runId).result).waiting, first.waiting);
    return first;
  });
  assert.deepEqual([waiting[0].kind, waiting[0].tool, waiting[0].arguments], ["timer", "nap", {}]);
  assert.equal((await troupe.resume(runId).result).status, "completed");
  await assertReplaysAlike(troupe, runId);
  assert.deepEqual(troupe.log, ["charge", "mail"]);
});

storeTest("two workers fire each timer once, after all were down", async (store) => {
  const first = await shop(NAP, { store });
  const runs = await ago(
    DAY,
    () => Promise.all(Array.from({ length: 8 }, () => first.run("all", "Go").result)),
  );
  const early = await first.run("all", "Go").result;
  await first.close();
  const log = [];
  await using one = await shop(NAP, { store, log });
  await using other = await shop(NAP, { store, log });
  for (const worker of [one, other]) worker.queue.work();
  for (const { runId } of runs) await reaches(one, runId, "completed");
  assert.deepEqual(log, Array(8).fill("mail"));
  assert.equal((await one.runs.get(early.runId)).status, "waiting");
});

storeTest("a worker fails a wait that is past its timeout", async (store) => {
  await using troupe = await shop(FULFIL, { store });
  const { runId } = await ago(4 * DAY, () => troupe.run("fulfil", "Go").result);
  troupe.queue.work();
  const { error } = await reaches(troupe, runId, "failed");
  assert.equal(error.code, "wait_timeout");
  assert.match(error.message, /"picked_up" waited 3d for the signal "carrier"/);
  assert.deepEqual(troupe.log, [...FORWARD, "unbook", "refund"]);
});

storeTest("the timer of a cancelled or deleted run starts nothing", async (store) => {
  await using troupe = await shop(NAP, { store });
  const start = (before) => ago(before, async () => (await troupe.run("all", "Go").result).runId);
  const [cancelled, deleted, last] = [await start(3 * DAY), await start(2 * DAY), await start(DAY)];
  await ago(3 * DAY, () => troupe.cancel(cancelled));
  await troupe.runs.delete(deleted);
  troupe.queue.work();
  await reaches(troupe, last, "completed");
  assert.equal((await troupe.runs.get(cancelled)).status, "cancelled");
  assert.deepEqual(troupe.log, ["charge", "charge", "charge", "mail"]);
});

storeTest("a fork and an import of a waiting run each have a timer of their own", async (store) => {
  await using source = await shop(NAP);
  await using troupe = await shop(NAP, { store });
  const runIds = await ago(DAY, async () => {
    const { runId } = await source.run("all", "Go").result;
    await troupe.runs.import(await source.runs.export(runId));
    const [{ seq }] = await eventsOf(troupe, runId, "approval.requested");
    const [{ seq: end }] = await eventsOf(troupe, runId, "run.waiting");
    const forks = [
      await troupe.fork(runId, { at: seq }).result,
      await troupe.fork(runId, { at: end }).result,
    ];
    return [runId, ...forks.map((fork) => fork.runId)];
  });
  troupe.queue.work();
  for (const runId of runIds) await reaches(troupe, runId, "completed");
  assert.deepEqual(troupe.log, ["mail", "mail", "mail"]);
});

storeTest("a timer fires while the branch beside it still waits", async (store) => {
  await using troupe = await shop(
    `${NAP}
  - { name: gate, type: wait, signal: go }
  - { name: both, type: parallel, steps: [all, gate] }`,
    { store },
  );
  const { runId, waiting } = await ago(DAY, () => troupe.run("both", "Go").result);
  assert.deepEqual(waiting.map(({ kind }) => kind).sort(), ["signal", "timer"]);
  assert.deepEqual((await troupe.resume(runId).result).waiting.map(({ kind }) => kind), ["signal"]);
  assert.deepEqual(troupe.log, ["charge", "mail"]);
  assert.equal((await troupe.signal(runId, "go").result).status, "completed");
});

Deno.test("each pass of a loop waits afresh, and waiting is no part of the run's time limit", async () => {
  await using troupe = await shop(`${NAP}
  - { name: twice, type: loop, steps: [nap, mail], max_iterations: 2 }`);
  const limits = { timeoutMs: HOUR / 2 };
  const first = await ago(2 * DAY, () => troupe.run("twice", "Go", { limits }).result);
  const second = await ago(DAY, () => troupe.resume(first.runId).result);
  assert.ok(second.waiting[0].expiresAt > first.waiting[0].expiresAt);
  assert.equal((await troupe.resume(first.runId).result).status, "completed");
  assert.deepEqual(troupe.log, ["mail", "mail"]);
});
