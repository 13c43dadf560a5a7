// Ways in which work could run twice unasked, or take another's idempotency key.
import assert from "node:assert/strict";
import { createMachine } from "xstate";
import { InputRequired, NotDoneError, OutcomeUnknownError, step } from "../../../mod.ts";
import {
  approveAll,
  callsThenDone,
  entriesIn,
  lastText,
  probe,
  resultsIn,
  teamWith,
  until,
  untilAborted,
} from "../../support/team.ts";
import { crashAfter, waitsOf } from "./support.ts";

const lose = () => Promise.reject(new OutcomeUnknownError("Lost."));
const untilPaid = (request) =>
  resultsIn(request).at(-1) === "Paid." ? "done" : { calls: [["pay", { order: 7 }]] };
/** For each call, the first that had its key. */
const keysOf = ({ calls }) => calls.map(({ key }) => calls.findIndex((call) => call.key === key));

function losingFirst(options) {
  const pay = probe("pay", { run: () => pay.calls.length === 1 ? lose() : "Paid.", ...options });
  return pay;
}

function teamBehindAdapter(script) {
  const run = async (task) => ({ text: await task.tools[0].call({}) });
  return teamWith(script, {
    plugins: [{ name: "other", adapters: [{ name: "other", idempotent: true, run }] }],
  });
}

Deno.test("an undo that threw or was cancelled waits in doubt when the run is undone again", async () => {
  for (const isCancelled of [false, true]) {
    const keys = [];
    await using team = await teamWith([]);
    const charge = step({
      name: "charge",
      run() {},
      undo(_state, { signal, idempotencyKey }) {
        if (keys.push(idempotencyKey) > 1) return;
        return isCancelled ? untilAborted(signal) : Promise.reject(new Error("Bad reply."));
      },
    });
    const ship = step({ name: "ship", run: () => Promise.reject(new NotDoneError("No stock.")) });
    const run = team.run(team.sequential("order", [charge, ship], { undo: true }));
    await until(() => keys.length);
    if (isCancelled) run.cancel();
    await run.result;
    assert.deepEqual([waitsOf(await team.undo(run.id).result), keys.length], [["in_doubt undo charge"], 1]);
    const { undone, mayHaveActed } = await team.answer(run.id, { approved: true }).result;
    assert.deepEqual([undone, mayHaveActed, keys], [["charge"], undefined, [keys[0], keys[0]]]);
  }
});

Deno.test("a call that reads other variables waits for a person, and never gets the lost call's key", async () => {
  for (const idempotent of [true, false]) {
    const paid = [];
    const pay = probe("pay", {
      idempotent,
      run: (_args, { variables }) => paid.push(variables.customer) > 1 ? "Paid." : lose(),
    });
    await using team = await teamWith(callsThenDone(["pay", { sum: 10 }]));
    const next = step({
      name: "next",
      readOnly: true,
      run: ({ variables }) => ({ customer: variables.customer ? "bob" : "ann" }),
    });
    const flow = team.loop("each", [next, team.member("clerk", { tools: [pay] })], { maxIterations: 2 });
    const held = await team.run(flow, "go").result;
    assert.deepEqual([waitsOf(held), paid], [["in_doubt pay"], ["ann"]]);
    assert.match(held.waiting[0].preview, /had other input/);
    await approveAll(team, held);
    assert.deepEqual([paid, keysOf(pay)], [["ann", "bob"], [0, 1]]);
  }
});

Deno.test("a call that reads no variables keeps its key, however they have changed", async () => {
  const pay = losingFirst({ idempotent: true });
  await using team = await teamWith(callsThenDone(["pay"]));
  const count = step({
    name: "count",
    readOnly: true,
    run: ({ variables }) => ({ n: (variables.n ?? 0) + 1 }),
  });
  await team.run(team.loop("tries", [count, team.member("a", { tools: [pay] })], { maxIterations: 2 }), "go")
    .text();
  assert.deepEqual(keysOf(pay), [0, 0]);
});

Deno.test("a repeat that does nothing leaves the doubt open, and the key with it", async () => {
  const outcomes = [lose, () => Promise.reject(new NotDoneError("Busy.")), () => "Paid."];
  const pay = probe("pay", { run: () => outcomes.shift()() });
  await using team = await teamWith(untilPaid);
  const { runId } = await team.run(team.member("a", { tools: [pay] }), "go").result;
  assert.deepEqual(waitsOf(await team.answer(runId, { approved: true }).result), ["in_doubt pay"]);
  assert.equal(await team.answer(runId, { approved: true }).text(), "done");
  assert.deepEqual(keysOf(pay), [0, 0, 0]);
});

Deno.test("a repeat that asks a question first keeps its key, and its doubt is not asked about twice", async () => {
  const [keys, kinds] = [[], []];
  const pay = probe("pay", {
    run(_args, { answer, idempotencyKey }) {
      if (!answer) throw new InputRequired({ question: "The code?" });
      return keys.push(idempotencyKey) === 1 ? lose() : "Paid.";
    },
  });
  await using team = await teamWith(untilPaid);
  let result = await team.run(team.member("a", { tools: [pay] }), "go").result;
  for (let wait; (wait = result.waiting[0]); kinds.push(wait.kind)) {
    result = await team.answer(result.runId, wait.kind === "question" ? { value: "1" } : { approved: true })
      .result;
  }
  assert.deepEqual([kinds, keys], [["question", "in_doubt", "question"], [keys[0], keys[0]]]);
});

Deno.test("a step whose outcome is unknown holds the next turn, whatever its message", async () => {
  let charges = 0;
  await using team = await teamWith([]);
  team.sequential("shop", [step({ name: "charge", run: () => (charges++, lose()) })]);
  for (const message of ["Pay order 7", "Try again"]) {
    assert.deepEqual(waitsOf(await team.run("shop", message, { session: "s" }).result), ["in_doubt charge"]);
  }
  assert.equal(charges, 1);
});

Deno.test("a call that a stopped adapter had begun holds an equal one", async () => {
  const pay = probe("pay", { run: (_args, { signal }) => untilAborted(signal) });
  await using team = await teamBehindAdapter(callsThenDone(["pay"]));
  const [first, second] = [
    team.member("a", { adapter: "other", tools: [pay] }),
    team.member("b", { tools: [pay] }),
  ];
  const input = ({ context }) => context.state;
  const machine = createMachine({
    context: ({ input: state }) => ({ state }),
    initial: "first",
    states: {
      first: { invoke: { src: first, input }, after: { 200: "second" } },
      second: { invoke: { src: second, input, onDone: "end" } },
      end: { type: "final" },
    },
  });
  const result = await team.run(team.machine("both", machine), "go").result;
  assert.deepEqual([waitsOf(result), pay.calls.length], [["in_doubt pay"], 1]);
});

Deno.test("an adapter that starts over is given what a person said of its interrupted call", async () => {
  const pay = probe("pay");
  await using team = await teamBehindAdapter([]);
  await team.run(team.member("a", { adapter: "other", tools: [pay] }), "go", { runId: "r" }).result;
  await crashAfter(team, "r", ({ type }) => type === "action.started");
  const { content, mayHaveActed } = await team.answer("r", { value: "Receipt 31" }).result;
  assert.deepEqual([content, mayHaveActed, pay.calls.length], ["Receipt 31", undefined, 1]);
  assert.deepEqual((await team.undo("r").result).notUndone, ["pay"]);
});

Deno.test("a payment that was refunded gives its key to no later turn", async () => {
  const pay = losingFirst({ idempotent: true, undo() {} });
  await using team = await teamWith(callsThenDone(["pay"]));
  const { runId } = await team.run(team.member("a", { tools: [pay] }), "Pay", { session: "s" }).result;
  await team.undo(runId).result;
  await team.answer(runId, { value: "Receipt" }).result;
  await team.run("a", "Pay anew", { session: "s" }).text();
  assert.deepEqual(keysOf(pay), [0, 1]);
});

Deno.test("a turn that is resumed knows of the doubts that later turns left", async () => {
  let isDown = true;
  const pay = losingFirst();
  await using team = await teamWith((request) =>
    isDown ? new Error("Down.") : callsThenDone(["pay"])(request)
  );
  const { runId } = await team.run(team.member("a", { tools: [pay] }), "Pay", { session: "s" }).result;
  isDown = false;
  await team.run("a", "Pay", { session: "s" }).result;
  assert.deepEqual([waitsOf(await team.resume(runId).result), pay.calls.length], [["in_doubt pay"], 1]);
});

Deno.test("a chat message does not cancel an operator's undo", async () => {
  const book = probe("book", { undo() {} });
  const script = callsThenDone(["book"], ["pay"]);
  await using team = await teamWith((request) => lastText(request) === "Hi" ? "Hello" : script(request));
  const { runId } = await team.run(team.member("a", { tools: [book, losingFirst()] }), "Pay", {
    session: "s",
  }).result;
  await team.undo(runId).result;
  await assert.rejects(team.run("a", "Hi", { session: "s" }).result, { code: "conflict" });
  assert.deepEqual((await team.answer(runId, { approved: false }).result).undone, ["book"]);
  assert.equal(await team.run("a", "Hi", { session: "s" }).text(), "Hello");
});

Deno.test("a lost call that a person had edited holds the model's repeat of its own", async () => {
  const pay = losingFirst({ approval: true });
  await using team = await teamWith(untilPaid);
  const { runId } = await team.run(team.member("a", { tools: [pay] }), "go").result;
  const held = await team.answer(runId, { arguments: { order: 8 } }).result;
  assert.deepEqual([waitsOf(held), held.waiting[0].arguments], [["in_doubt pay"], { order: 7 }]);
  assert.match(held.waiting[0].preview, /"order":8/);
  await approveAll(team, held);
  assert.deepEqual([pay.calls.map(({ args }) => args.order), keysOf(pay)], [[8, 7], [0, 1]]);
});

Deno.test("a fork that is cut in mid-call shows what the call gave its source", async () => {
  await using team = await teamWith(callsThenDone(["pay"]));
  const { runId } = await team.run(team.member("a", { tools: [probe("pay", { run: () => "Paid." })] }), "go")
    .result;
  const at = entriesIn(await team.runs.export(runId)).find(({ type }) => type === "action.started").seq;
  const { waiting: [{ kind, earlier }] } = await team.fork(runId, { at }).result;
  assert.deepEqual([kind, earlier], ["in_doubt", "Paid."]);
});

Deno.test("of two equal calls in one reply, only one gets a lost call's key", async () => {
  const pay = losingFirst({ idempotent: true });
  await using team = await teamWith([{ calls: [["pay"]] }, { calls: [["pay"], ["pay"]] }, "done"]);
  await team.run(team.member("a", { tools: [pay] }), "go").text();
  assert.deepEqual(keysOf(pay), [0, 0, 2]);
});

Deno.test("a fork's own lost call keeps its doubt, and is not offered its source's result", async () => {
  for (const idempotent of [true, false]) {
    const pay = probe("pay", { idempotent, run: () => pay.calls.length === 2 ? lose() : "Paid." });
    await using team = await teamWith(untilPaid);
    const { runId } = await team.run(team.member("a", { tools: [pay] }), "go").result;
    const asked = [];
    await approveAll(
      team,
      await team.fork(runId, { at: 1 }).result,
      ({ kind, earlier }) => asked.push([kind, earlier]),
    );
    assert.deepEqual(asked, [["approval", "Paid."], ...idempotent ? [] : [["in_doubt", undefined]]]);
    assert.deepEqual(keysOf(pay), [0, 1, 1]);
  }
});
