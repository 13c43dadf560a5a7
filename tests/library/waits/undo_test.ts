import assert from "node:assert/strict";
import { z } from "zod";
import { OutcomeUnknownError, step } from "../../../mod.ts";
import { ago, DAY } from "../../support/clock.ts";
import { storeTest } from "../../support/stores.ts";
import { callsThenDone, cutAfter, entriesIn, probe, teamWith, untilAborted } from "../../support/team.ts";
import { assertReplaysAlike, eventsOf, FORWARD, FULFIL, reaches, shop } from "./support.ts";

async function timedOut(troupe) {
  const { runId } = await ago(4 * DAY, () => troupe.run("fulfil", "Go", { variables: { order: 7 } }).result);
  return await troupe.resume(runId).result;
}

async function approveRepeats(troupe, result) {
  while (result.waiting[0].kind === "approval") {
    result = await troupe.answer(result.runId, { approved: true }).result;
  }
  return result;
}

function sink() {
  throw new Error("No carrier.");
}

storeTest("a failure undoes newest first, once, and the workflow never goes forward again", async (store) => {
  await using troupe = await shop(FULFIL, { store });
  const { runId, error, undone, notUndone } = await timedOut(troupe);
  assert.deepEqual([error.code, undone, notUndone], ["wait_timeout", ["book", "charge"], ["mail"]]);
  assert.equal((await troupe.resume(runId).result).error.code, "wait_timeout");
  assert.deepEqual((await troupe.undo(runId).result).undone, undone);
  await assert.rejects(troupe.signal(runId, "carrier", {}).result, { code: "conflict" });
  await assertReplaysAlike(troupe, runId);
  assert.deepEqual(troupe.log, [...FORWARD, "unbook", "refund"]);
});

Deno.test("a step's undo gets the state that it ran on, its result and a key of its own", async () => {
  await using troupe = await shop(FULFIL);
  await timedOut(troupe);
  const { variables, result } = troupe.attempts.find(({ name }) => name === "refund");
  assert.deepEqual([variables, result], [{ order: 7 }, { charge: true }]);
  assert.equal(new Set(troupe.attempts.map(({ key }) => key)).size, 6);
});

Deno.test("a tool's undo gets the arguments that really ran, and their result", async () => {
  const undos = [];
  const pay = probe("pay", {
    parameters: z.object({ cents: z.number() }),
    approval: true,
    run: ({ cents }) => ({ receipt: `R-${cents}` }),
    undo: (args, { result }) => undos.push([args, result]),
  });
  await using troupe = await teamWith(callsThenDone(["pay", { cents: 900 }]));
  const sale = troupe.sequential("sale", [troupe.member("clerk", { tools: [pay] }), sink], { undo: true });
  const { runId } = await troupe.run(sale, "Go").result;
  assert.deepEqual((await troupe.answer(runId, { arguments: { cents: 500 } }).result).undone, ["pay"]);
  assert.deepEqual(undos, [[{ cents: 500 }, { receipt: "R-500" }]]);
});

Deno.test("a tool's error that the model gets over undoes nothing", async () => {
  const pay = probe("pay", { undo: () => assert.fail("It was undone.") });
  await using troupe = await teamWith(callsThenDone(["pay"], ["ship"]));
  const clerk = troupe.member("clerk", { tools: [pay, probe("ship", { run: sink })] });
  const { status, undone } = await troupe.run(troupe.sequential("sale", [clerk], { undo: true }), "Go")
    .result;
  assert.deepEqual([status, undone], ["completed", undefined]);
});

Deno.test("only what is inside the workflow is undone, each pass of a loop included", async () => {
  await using troupe = await shop(
    `
  - { name: twice, type: loop, steps: [book], max_iterations: 2 }
  - { name: inner, type: sequential, steps: [twice, mail], undo: true }
  - { name: outer, type: sequential, steps: [charge, inner] }`,
    { fails: { mail: 1 } },
  );
  const { runId, undone } = await troupe.run("outer", "Go").result;
  assert.deepEqual(undone, ["book", "book"]);
  assert.deepEqual((await troupe.undo(runId).result).undone, ["book", "book", "charge"]);
  assert.deepEqual(troupe.log, ["charge", "book", "book", "unbook", "unbook", "refund"]);
});

for (
  const keys of [
    "type: parallel, steps: [charge, sale]",
    "type: dag, steps: [{ name: charge }, { name: sale, needs: charge }]",
    "type: graph, entry: charge, edges: [{ from: charge, to: sale }]",
    "type: map, over: '[1]', run: both",
  ]
) {
  Deno.test(`a workflow of the ${keys.split(",")[0]} is undone, through a failed undo and a resume`, async () => {
    await using troupe = await shop(
      `
  - { name: sale, type: sequential, steps: [book, mail] }
  - { name: both, type: sequential, steps: [charge, sale] }
  - { name: all, undo: true, ${keys} }`,
      { fails: { mail: 1, refund: 1 } },
    );
    const { runId, error } = await troupe.run("all", "Go").result;
    assert.equal(error.code, "undo_failed");
    assert.match((await troupe.resume(runId).result).error.message, /mail broke/);
    assert.deepEqual(troupe.log.toSorted(), ["book", "charge", "refund", "unbook"]);
    await assertReplaysAlike(troupe, runId);
  });
}

Deno.test("a workflow does not undo again what one inside it has undone", async () => {
  await using troupe = await shop(
    `
  - { name: inner, type: sequential, steps: [book, mail], undo: true }
  - { name: outer, type: sequential, steps: [charge, inner], undo: true }`,
    { fails: { mail: 1 } },
  );
  assert.deepEqual((await troupe.run("outer", "Go").result).undone, ["book", "charge"]);
  assert.deepEqual(troupe.log, ["charge", "book", "unbook", "refund"]);
});

storeTest(
  "an undo that fails stops the unwinding, and a resume finishes it under the same key",
  async (store) => {
    await using first = await shop(FULFIL, { store, fails: { unbook: 1 } });
    const { runId, error } = await timedOut(first);
    assert.deepEqual([error.code, first.log], ["undo_failed", FORWARD]);
    await using troupe = await shop(FULFIL, { store });
    const ended = await troupe.resume(runId).result;
    assert.deepEqual([ended.error.code, ended.undone], ["wait_timeout", ["book", "charge"]]);
    assert.equal(troupe.attempts[0].key, first.attempts.at(-1).key);
  },
);

Deno.test("an undo that a crash interrupts is in doubt, and is not done again unasked", async () => {
  await using first = await shop(FULFIL);
  const exported = await first.runs.export((await timedOut(first)).runId);
  const { seq } = entriesIn(exported).findLast(({ type }) => type === "action.started");
  await using troupe = await shop(FULFIL);
  const runId = await troupe.runs.import(cutAfter(exported, seq));
  const { waiting } = await troupe.resume(runId).result;
  assert.deepEqual([waiting[0].kind, waiting[0].tool, troupe.log], ["in_doubt", "undo charge", []]);
  assert.deepEqual((await troupe.answer(runId, { approved: true }).result).undone, ["book", "charge"]);
  assert.deepEqual(troupe.log, ["refund"]);
});

for (const [answer, undos] of [[{ value: { receipt: 1 } }, [{ receipt: 1 }]], [{ approved: false }, []]]) {
  Deno.test(`a step in doubt is settled before the undo, by ${JSON.stringify(answer)}`, async () => {
    const results = [];
    const started = Promise.withResolvers();
    const charge = step({
      name: "charge",
      run: (_state, { signal }) => (started.resolve(), untilAborted(signal)),
      undo: (_state, { result }) => results.push(result),
    });
    await using troupe = await teamWith([]);
    const { id: runId } = troupe.run(troupe.sequential("sale", [charge]), "Go");
    await started.promise;
    await troupe.cancel(runId);
    const { waiting } = await troupe.undo(runId).result;
    assert.deepEqual([waiting[0].kind, waiting[0].tool, results], ["in_doubt", "charge", []]);
    assert.equal(waiting[0].undoing, true);
    await assert.rejects(troupe.answer(runId, { approved: true }).result, /cannot run again/);
    assert.equal((await troupe.answer(runId, answer).result).status, "cancelled");
    assert.deepEqual(results, undos);
  });
}

Deno.test("a call in doubt never expires", async () => {
  const pay = probe("pay", { run: () => Promise.reject(new OutcomeUnknownError("No reply.")) });
  await using troupe = await teamWith(() => ({ calls: [["pay"]] }));
  const clerk = troupe.member("clerk", { tools: [pay], approvalTimeout: "1h" });
  const { runId, waiting } = await ago(DAY, () => troupe.run(clerk, "Go").result);
  assert.deepEqual([waiting[0].kind, waiting[0].expiresAt], ["in_doubt", null]);
  assert.deepEqual((await troupe.resume(runId).result).waiting, waiting);
});

storeTest("a cancel undoes nothing, and a run is undone on request once it has ended", async (store) => {
  await using troupe = await shop(FULFIL, { store });
  const { runId } = await troupe.run("fulfil", "Go").result;
  await assert.rejects(troupe.undo(runId).result, { code: "conflict" });
  await troupe.cancel(runId);
  assert.deepEqual(troupe.log, FORWARD);
  assert.equal((await troupe.undo(runId).result).status, "cancelled");
  await troupe.undo(runId).result;
  assert.equal((await troupe.resume(runId).result).status, "cancelled");
  assert.deepEqual(troupe.log, [...FORWARD, "unbook", "refund"]);
});

storeTest("a worker undoes a completed run, which keeps its status", async (store) => {
  await using troupe = await shop(FULFIL, { store });
  const { runId } = await troupe.run("fulfil", "Go").result;
  await troupe.signal(runId, "carrier", {}).result;
  await troupe.queue.undo(runId);
  troupe.queue.work();
  const { undone, notUndone } = await reaches(troupe, runId, "completed");
  assert.deepEqual([undone, notUndone], [["book", "charge"], ["mail"]]);
  await assertReplaysAlike(troupe, runId);
  assert.deepEqual(troupe.log, [...FORWARD, "unbook", "refund"]);
});

storeTest("two teams that undo a run at once undo it once", async (store) => {
  const log = [];
  await using one = await shop(FULFIL, { store, log });
  await using other = await shop(FULFIL, { store, log });
  const { runId } = await one.run("fulfil", "Go").result;
  await one.signal(runId, "carrier", {}).result;
  for (const { reason } of await Promise.allSettled([one.undo(runId).result, other.undo(runId).result])) {
    if (reason) assert.equal(reason.code, "conflict");
  }
  assert.deepEqual(log, [...FORWARD, "unbook", "refund"]);
});

Deno.test("a fork undoes only its own effects", async () => {
  await using troupe = await shop(FULFIL);
  const { runId } = await troupe.run("fulfil", "Go").result;
  const [{ seq }] = await eventsOf(troupe, runId, "step.completed");
  const fork = await ago(
    4 * DAY,
    async () => await approveRepeats(troupe, await troupe.fork(runId, { at: seq }).result),
  );
  assert.deepEqual((await troupe.resume(fork.runId).result).undone, ["book"]);
  assert.deepEqual(troupe.log, [...FORWARD, "mail", "look", "book", "unbook"]);
});

Deno.test("a fork that would keep an undone effect is a conflict, and an earlier one starts afresh", async () => {
  await using troupe = await shop(FULFIL);
  const { runId } = await timedOut(troupe);
  const [{ seq }] = await eventsOf(troupe, runId, "step.completed");
  await assert.rejects(troupe.fork(runId, { at: seq }).result, { code: "conflict", message: /"charge"/ });
  await assert.rejects(troupe.queue.fork(runId, { at: seq }), { code: "conflict" });
  assert.equal(
    (await approveRepeats(troupe, await troupe.fork(runId, { at: 1 }).result)).waiting[0].kind,
    "signal",
  );
  assert.deepEqual(troupe.log, [...FORWARD, "unbook", "refund", ...FORWARD]);
});

Deno.test("an undo leaves its turn in the session's transcript", async () => {
  await using team = await teamWith(callsThenDone(["pay"]));
  const agent = team.member("a", { tools: [probe("pay", { undo() {} })] });
  for (const runId of ["r1", "r2"]) await team.run(agent, "go", { session: "s", runId }).result;
  const { transcript } = await team.sessions.get("s");
  assert.deepEqual((await team.undo("r1").result).undone, ["pay"]);
  assert.deepEqual([transcript.length, (await team.sessions.get("s")).transcript], [8, transcript]);
});
