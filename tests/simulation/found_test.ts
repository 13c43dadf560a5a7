// Rare histories that the short form of the simulation may not meet, each cut down to its core.
import assert from "node:assert/strict";
import { NotDoneError, OutcomeUnknownError, step, StoreError, workflow } from "../../mod.ts";
import { memoryStore } from "../../plugins/stores/mod.ts";
import { callsThenDone, cutAfter, entriesIn, pause, probe, teamWith, until } from "../support/team.ts";

const noReply = () => Promise.reject(new OutcomeUnknownError("No reply came."));

/** Says of each call in doubt that it did happen. */
async function confirmAll(troupe, result) {
  while (result.status === "waiting") {
    result = await troupe.answer(result.runId, { id: result.waiting[0].id, value: {} }).result;
  }
  return result;
}

/** Leaves the run as a crash just after its first entry of this type would have. */
async function crashAfter(troupe, runId: string, type: string) {
  const exported = await troupe.runs.export(runId);
  await troupe.runs.delete(runId);
  await troupe.runs.import(
    cutAfter(exported, entriesIn(exported).findIndex((entry) => entry.type === type) + 1),
  );
}

Deno.test("an attempt with an unknown outcome is undone, though the next was refused", async () => {
  await using troupe = await teamWith([]);
  let [attempts, refunds] = [0, 0];
  const run = () => attempts++ ? Promise.reject(new Error("Refused.")) : noReply();
  const charge = step({ name: "charge", idempotent: true, retries: 1, run, undo: () => refunds++ });
  await confirmAll(troupe, await troupe.run(troupe.sequential("order", [charge], { undo: true })).result);
  assert.deepEqual([attempts, refunds], [2, 1]);
});

Deno.test("two calls under one key are undone once", async () => {
  let refunds = 0;
  const pay = probe("pay", { idempotent: true, run: noReply, undo: () => refunds++ });
  await using troupe = await teamWith([{ calls: [["pay"]] }, { calls: [["pay"]] }, "I give up."]);
  const { runId } = await troupe.run(troupe.member("clerk", { tools: [pay] }), "Pay").result;
  await confirmAll(troupe, await troupe.undo(runId).result);
  assert.deepEqual([pay.calls.length, refunds], [2, 1]);
});

Deno.test("a run replays after the undo of a step that an agent handed off to", async () => {
  await using troupe = await teamWith(callsThenDone(["handoff_to_book", { query: "Book it." }]));
  const book = step({ name: "book", run() {}, undo() {} });
  const { runId } = await troupe.run(troupe.member("clerk", { canCall: [book] }), "Book").result;
  assert.deepEqual((await troupe.undo(runId).result).undone, ["book"]);
  assert.equal((await troupe.replay(await troupe.runs.export(runId)).result).content, "done");
});

for (const kind of ["tool", "step"]) {
  Deno.test(`a fork at a ${kind} in doubt asks about it, and leaves its undo to the source`, async () => {
    let [payments, refunds] = [0, 0];
    const work = { run: () => void payments++, undo: () => refunds++ };
    await using troupe = await teamWith(callsThenDone(["pay"]));
    const root = kind === "tool"
      ? troupe.member("clerk", { tools: [probe("pay", work)] })
      : troupe.sequential("flow", [step({ name: "pay", ...work })]);
    await troupe.run(root, "Pay", { runId: "source" }).result;
    const started = "action.started";
    await crashAfter(troupe, "source", started);
    const source = await troupe.resume("source").result;
    const entries = await troupe.store.entries("source");
    const forks = [];
    for (const at of [entries.find(({ type }) => type === started).seq, entries.length]) {
      forks.push(await troupe.fork("source", { at }).result);
    }
    for (const result of [...forks, source]) {
      await confirmAll(troupe, result);
      await confirmAll(troupe, await troupe.undo(result.runId).result);
    }
    assert.deepEqual(forks.map(({ waiting }) => waiting[0].kind), ["in_doubt", "in_doubt"]);
    assert.deepEqual([payments, refunds], [1, 1]);
  });
}

Deno.test("a renewal that comes back after its run has paused does not stop the run later", async () => {
  const store = memoryStore();
  const renew = store.renew.bind(store);
  const paused = Promise.withResolvers<void>();
  let renewal: Promise<Map<string, number>> | undefined;
  store.renew = (leases, ttlMs) => renewal ??= paused.promise.then(() => renew(leases, ttlMs));
  await using troupe = await teamWith([], { store, leaseMs: 60 });
  // Only a run with a long record keeps its machines while it waits.
  const busy = troupe.loop("busy", [() => until(() => renewal !== undefined)], { maxIterations: 20 });
  const order = troupe.sequential("order", [busy, troupe.wait("parcel", { signal: "carrier" })]);
  const { runId } = await troupe.run(order).result;
  store.renew = renew;
  paused.resolve();
  await renewal;
  assert.equal((await troupe.signal(runId, "carrier").result).status, "completed");
});

Deno.test("a keyed call with an unknown outcome is undone, though the model's second try was refused", async () => {
  let [tries, refunds] = [0, 0];
  const run = () => tries++ ? Promise.reject(new Error("No.")) : noReply();
  const pay = probe("pay", { idempotent: true, run, undo: () => refunds++ });
  await using troupe = await teamWith([{ calls: [["pay"]] }, { calls: [["pay"]] }, "Done"]);
  const { runId } = await troupe.run(troupe.member("clerk", { tools: [pay] }), "Pay").result;
  await confirmAll(troupe, await troupe.undo(runId).result);
  assert.deepEqual([tries, refunds], [2, 1]);
});

Deno.test("no model is asked after a cancel that came while its budget was reserved", async () => {
  const store = memoryStore();
  const reserve = store.reserve.bind(store);
  const cancelled = Promise.withResolvers<void>();
  let [reserving, asked] = [false, 0];
  store.reserve = async (...args) => {
    const refusal = await reserve(...args);
    reserving = true;
    return await cancelled.promise.then(() => refusal);
  };
  const plugins = [{ name: "count", middleware: [{ model: (call, next) => (asked++, next(call)) }] }];
  await using troupe = await teamWith(["Hi"], { store, plugins, budgets: [{ name: "all", tokens: 1e6 }] });
  const run = troupe.run(troupe.member("clerk"), "Hello");
  await until(() => reserving);
  await troupe.cancel(run.id);
  cancelled.resolve();
  await pause(5);
  assert.deepEqual([(await run.result).status, asked], ["cancelled", 0]);
});

Deno.test("an interrupted keyed call that has come to need approval is in doubt, and keeps its key", async () => {
  const store = memoryStore();
  const script = ({ messages }) => messages.length < 5 ? { calls: [["pay"]] } : "Done";
  const [before, after] = [false, true].map((approval) => probe("pay", { idempotent: true, approval }));
  await using first = await teamWith(script, { store });
  await first.run(first.member("clerk", { tools: [before] }), "Pay", { runId: "run" }).result;
  await crashAfter(first, "run", "action.started");
  await using second = await teamWith(script, { store });
  second.member("clerk", { tools: [after] });
  assert.equal((await second.resume("run").result).waiting[0].kind, "in_doubt");
  await second.answer("run", { approved: true }).result;
  assert.deepEqual(after.calls.map(({ key }) => key), [before.calls[0].key]);
});

Deno.test("a bare yes that slips past the check undoes nothing, and the doubt is asked about again", async () => {
  let refunds = 0;
  const pay = probe("pay", { run: noReply, undo: () => refunds++ });
  await using troupe = await teamWith(callsThenDone(["pay"]));
  const { runId } = await troupe.run(troupe.member("clerk", { tools: [pay] }), "Pay").result;
  const { waiting: [{ id }] } = await troupe.undo(runId).result;
  await troupe.store.update(runId, {
    ...await troupe.store.get(runId),
    command: { type: "answer", id, approved: true },
  });
  const { waiting } = await troupe.resume(runId).result;
  assert.deepEqual([waiting.map(({ kind }) => kind), refunds], [["in_doubt"], 0]);
});

Deno.test("a fork asks before it repeats a keyed call whose outcome was unknown before its cut", async () => {
  await using troupe = await teamWith(({ messages }) => messages.length < 5 ? { calls: [["pay"]] } : "Done");
  const clerk = troupe.member("clerk", { tools: [probe("pay", { idempotent: true, run: noReply })] });
  const { runId } = await troupe.run(clerk, "Pay").result;
  const failure = (await troupe.store.entries(runId)).find(({ type }) => type === "action.failed");
  const { waiting } = await troupe.fork(runId, { at: failure.seq }).result;
  assert.deepEqual(waiting.map(({ kind, earlier }) => [kind, earlier]), [["approval", null]]);
});

Deno.test("a step that is inserted before a handled failure does not let that be tried again", async () => {
  const store = memoryStore();
  let shipments = 0;
  async function teamOf(first) {
    const troupe = await teamWith([], { store });
    const ship = step({ name: "ship", run: () => Promise.reject(new Error(`Refused, ${++shipments}.`)) });
    const refund = step({ name: "refund", idempotent: true, run: noReply });
    const graph = troupe.graph("send", { entry: ship, edges: [{ from: ship, to: refund, onError: true }] });
    troupe.sequential("order", [...first, graph]);
    return troupe;
  }
  await using before = await teamOf([]);
  const { runId } = await before.run("order").result;
  await using after = await teamOf([function added() {}]);
  assert.match((await after.resume(runId).result).error!.message, /refund/);
  assert.equal(shipments, 1);
});

Deno.test("a once call whose doubt another run settled is undone by the run that made it, and its key freed", async () => {
  let refunds = 0;
  const pay = probe("pay", { once: () => "order", run: noReply, undo: () => refunds++ });
  await using troupe = await teamWith(({ messages }) => messages.length < 5 ? { calls: [["pay"]] } : "Done");
  const clerk = troupe.member("clerk", { tools: [pay] });
  const first = await troupe.run(clerk, "Pay").result;
  const second = await confirmAll(troupe, await troupe.run(clerk, "Pay").result);
  assert.deepEqual((await troupe.undo(second.runId).result).undone, []);
  assert.deepEqual((await troupe.undo(first.runId).result).undone, ["pay"]);
  assert.deepEqual([pay.calls.length, refunds], [1, 1]);
  await troupe.run(clerk, "Pay").result;
  assert.equal(pay.calls.length, 2);
});

Deno.test("a run does not pause while its script is on its way to another call", async () => {
  const code =
    `await Promise.all([1, 2, 3].map(async (n) => { await tools.look({}); await tools.pay({ n }); }));`;
  const pay = probe("pay", { approval: true, parameters: { type: "object" } });
  await using troupe = await teamWith(callsThenDone(["run_code", { code }]));
  const clerk = troupe.member("clerk", { tools: [probe("look", { readOnly: true }), pay, "run_code"] });
  const { runId, waiting } = await troupe.run(clerk, "Pay").result;
  assert.deepEqual(waiting.map((wait) => wait.arguments.n), [1, 2, 3]);
  const after = await troupe.answer(runId, { id: waiting[2].id, approved: true }).result;
  assert.deepEqual([after.waiting.length, pay.calls.map(({ args }) => args.n)], [2, [3]]);
});

Deno.test("a cancel reaches a child that was on its way to the store", async () => {
  const store = memoryStore();
  const create = store.create.bind(store);
  const starting = Promise.withResolvers<string>();
  store.create = async (run, ...rest) => {
    if (run.parent) await Promise.all([starting.resolve(run.id), pause(20)]);
    await create(run, ...rest);
  };
  await using troupe = await teamWith([], { store });
  const child = troupe.wait("child", { signal: "go" });
  const parent = troupe.workflow(
    workflow({ name: "parent", uses: [child], run: (_, ctx) => ctx.start(child, "").then(() => 1) }),
  );
  const run = troupe.run(parent);
  const childId = await starting.promise;
  await troupe.cancel(run.id);
  assert.equal((await store.get(childId))?.status, "cancelled");
});

Deno.test("an undo goes on after a wait, though the run was cancelled while its script waited", async () => {
  const code = "await tools.book({}); await tools.pay({});";
  let refunds = 0;
  const book = probe("book", { undo: () => refunds++ ? "Undone." : noReply() });
  await using troupe = await teamWith(callsThenDone(["run_code", { code }]));
  const clerk = troupe.member("clerk", { tools: [book, probe("pay", { approval: true }), "run_code"] });
  const { runId } = await troupe.run(clerk, "Pay").result;
  await troupe.cancel(runId);
  const { waiting } = await troupe.undo(runId).result;
  assert.deepEqual(waiting.map(({ tool }) => tool), ["undo book"]);
  assert.deepEqual((await troupe.answer(runId, { approved: true }).result).undone, ["book"]);
});

Deno.test("a turn that is resumed knows of a later turn's doubt before its first call", async () => {
  const store = memoryStore();
  const append = store.append.bind(store);
  store.append = (...args) => pause(2).then(() => append(...args));
  const pay = probe("pay", { run: noReply });
  await using troupe = await teamWith(callsThenDone(["pay"]), { store });
  const clerk = troupe.member("clerk", { tools: [pay] });
  const first = troupe.run(clerk, "Pay", {
    session: "s",
    onEvent: ({ type }) => void (type === "model.completed" && first.cancel()),
  });
  assert.deepEqual([(await first.result).status, pay.calls.length], ["cancelled", 0]);
  await troupe.run(clerk, "Pay now", { session: "s" }).result;
  const { waiting } = await troupe.resume(first.id).result;
  assert.deepEqual([waiting.map(({ kind }) => kind), pay.calls.length], [["in_doubt"], 1]);
});

Deno.test("a child whose start lost the store's reply is its parent's still, and is undone with it", async () => {
  const store = memoryStore();
  const create = store.create.bind(store);
  let [losses, refunds] = [1, 0];
  store.create = async (run, ...rest) => {
    await create(run, ...rest);
    if (run.parent && losses--) throw new StoreError("It is away.", { cause: new Error("No connection.") });
  };
  await using troupe = await teamWith([], { store, leaseMs: 60 });
  const child = troupe.sequential("child", [step({ name: "book", run() {}, undo: () => refunds++ })]);
  const run = (_input, ctx) => ctx.start(child, "").then(() => 1);
  const { runId, error } = await troupe.run(troupe.workflow(workflow({ name: "parent", uses: [child], run })))
    .result;
  assert.equal(error?.code, "store_failed");
  assert.equal((await troupe.resume(runId).result).status, "completed");
  await troupe.undo(runId).result;
  assert.equal(refunds, 1);
});

Deno.test("a message that comes while its run is pausing has a receipt", async () => {
  const store = memoryStore();
  const append = store.append.bind(store);
  let sent;
  store.append = async (lease, entries, options) => {
    if (options?.release && !sent) {
      sent = troupe.send(lease.runId, "Hurry.");
      await pause(20);
    }
    return await append(lease, entries, options);
  };
  await using troupe = await teamWith(callsThenDone(["ask_user", { question: "Now?" }]), { store });
  await troupe.run(troupe.member("clerk", { tools: ["ask_user"] }), "Pay").result;
  assert.deepEqual(await sent, { readBy: ["clerk"] });
});

Deno.test("a fork does not repeat the undo of a step that was in doubt", async () => {
  await using troupe = await teamWith([]);
  let refunds = 0;
  const charge = step({ name: "charge", idempotent: true, run: noReply, undo: () => refunds++ });
  const order = troupe.sequential("order", [charge], { undo: true });
  const { runId } = await confirmAll(troupe, await troupe.run(order).result);
  const { seq } = (await troupe.store.entries(runId)).find(({ type }) => type === "undo.started");
  await assert.rejects(troupe.fork(runId, { at: seq }).text(), /has undone "charge"/);
  for (let at = 1; at < seq; at++) {
    await troupe.fork(runId, { at }).result;
    assert.equal(refunds, 1, `A fork at ${at} undid it again.`);
  }
});

Deno.test("other work does not take the key of a step that crashed and was then refused", async () => {
  await using troupe = await teamWith([]);
  const keys: string[] = [];
  const pay = step({
    name: "pay",
    idempotent: true,
    run(_state, { idempotencyKey }) {
      if (keys.push(idempotencyKey) === 2) throw new NotDoneError("Refused.");
    },
  });
  const next = step({ name: "next", readOnly: true, run: () => ({ order: 2 }) });
  const orders = troupe.graph("orders", {
    entry: pay,
    edges: [{ from: pay, to: next, onError: true }, { from: next, to: pay }],
  });
  const { runId } = await troupe.run(orders, "Pay", { variables: { order: 1 } }).result;
  await crashAfter(troupe, runId, "action.started");
  const { status } = await troupe.resume(runId).result;
  assert.deepEqual([status, keys.length], ["waiting", 2]);
});
