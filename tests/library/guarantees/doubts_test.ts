import assert from "node:assert/strict";
import { NotDoneError, OutcomeUnknownError, step, ToolError } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { storeTest } from "../../support/stores.ts";
import {
  approveAll,
  callsThenDone,
  lastText,
  probe,
  resultsIn,
  teamWith,
  until,
  untilAborted,
} from "../../support/team.ts";
import { crashAfter, waitsOf } from "./support.ts";

const fail = (error) => () => Promise.reject(error);
const untilPaid = (request) =>
  resultsIn(request).at(-1) === "Paid." ? "done" : { calls: [["pay", { order: 7 }]] };
const failsOnce = (error, rest = {}) => {
  const pay = probe("pay", { run: () => pay.calls.length > 1 ? "Paid." : Promise.reject(error), ...rest });
  return pay;
};
const isStart = ({ type }) => type === "action.started";

Deno.test("a tool that acts and then throws is not run again until a person says so", async () => {
  const pay = failsOnce(new Error("The reply is not JSON."));
  await using team = await teamWith(untilPaid);
  const { runId, waiting: [wait], mayHaveActed } = await team.run(team.member("a", { tools: [pay] }), "go")
    .result;
  assert.match(resultsIn(team.requests[1])[0], /not JSON.*may have taken effect/);
  assert.deepEqual([wait.kind, wait.idempotencyKey, mayHaveActed], ["in_doubt", pay.calls[0].key, ["pay"]]);
  assert.match(wait.error.message, /not JSON/);
  const end = await team.answer(runId, { approved: true }).result;
  assert.deepEqual([end.content, end.mayHaveActed, pay.calls[1].key], ["done", undefined, pay.calls[0].key]);
});

Deno.test("a tool that says that it did nothing, or that middleware refuses, is tried again freely", async () => {
  const byName = Object.assign(new Error("Busy."), { name: "NotDoneError" });
  for (const error of [new NotDoneError("Busy."), byName, new ToolError("Declined.")]) {
    await using team = await teamWith(untilPaid);
    const { content, mayHaveActed } = await team.run(team.member("a", { tools: [failsOnce(error)] }), "go")
      .result;
    assert.deepEqual([content, mayHaveActed], ["done", undefined]);
  }
  let calls = 0;
  const middleware = { tool: (call, next) => calls++ ? next(call) : Promise.reject(new Error("Not now.")) };
  await using team = await teamWith(untilPaid, { plugins: [{ name: "guard", middleware }] });
  assert.equal(
    await team.run(team.member("a", { tools: [probe("pay", { run: () => "Paid." })] }), "go").text(),
    "done",
  );
});

Deno.test("a step that threw is named, is passed over by the undo, and is in doubt at a resume", async () => {
  const log = [];
  await using team = await teamWith([]);
  const book = step({ name: "book", run: () => void log.push("book"), undo: () => log.push("unbook") });
  const charge = step({
    name: "charge",
    run: () => (log.push("charge"), Promise.reject(new Error("Bad reply."))),
  });
  const undone = await team.run(team.sequential("undoing", [book, charge], { undo: true })).result;
  assert.deepEqual([undone.status, undone.undone, undone.mayHaveActed], ["failed", ["book"], ["charge"]]);

  const { runId } = await team.run(team.sequential("plain", [charge])).result;
  assert.deepEqual(waitsOf(await team.resume(runId).result), ["in_doubt charge"]);
  assert.deepEqual((await team.answer(runId, { value: { receipt: 1 } }).result).variables, { receipt: 1 });
  assert.deepEqual(log, ["book", "charge", "unbook", "charge"]);
});

Deno.test("an error edge that leads back to a step that threw does not run it again", async () => {
  let charges = 0;
  await using team = await teamWith([]);
  const charge = step({ name: "charge", run: () => (charges++, Promise.reject(new Error("Bad reply."))) });
  const flow = team.graph("flow", { entry: charge, edges: [{ from: charge, to: charge, onError: true }] });
  assert.deepEqual([waitsOf(await team.run(flow, "go").result), charges], [["in_doubt charge"], 1]);
});

Deno.test("an undo that threw is in doubt at a resume, under the key that it had", async () => {
  const keys = [];
  await using team = await teamWith([]);
  const undo = (_state, { idempotencyKey }) =>
    keys.push(idempotencyKey) > 1 || Promise.reject(new Error("Bad reply."));
  const { runId } = await team.run(team.sequential("flow", [step({ name: "charge", run() {}, undo })]))
    .result;
  assert.deepEqual((await team.undo(runId).result).mayHaveActed, ["undo charge"]);
  const { waiting } = await team.resume(runId).result;
  assert.deepEqual([waiting[0].idempotencyKey, keys.length], [keys[0], 1]);
  assert.deepEqual([(await team.answer(runId, { approved: true }).result).undone, keys[1]], [
    ["charge"],
    keys[0],
  ]);
});

Deno.test("an interrupted adapter waits in doubt", async () => {
  let runs = 0;
  const adapters = [{ name: "other", run: () => Promise.resolve({ text: `Run ${++runs}.` }) }];
  await using team = await teamWith([], { plugins: [{ name: "other", adapters }] });
  await team.run(team.member("a", { adapter: "other" }), "go", { runId: "r" }).result;
  await crashAfter(team, "r", isStart);
  assert.deepEqual(waitsOf(await team.resume("r").result), ["in_doubt a"]);
  assert.deepEqual([await team.answer("r", { value: "Found." }).text(), runs], ["Found.", 1]);
});

Deno.test("a denial says that it did not happen, to an undo too, and null is no result for one", async () => {
  let refunds = 0;
  const pay = probe("pay", { run: fail(new OutcomeUnknownError("Lost.")), undo: () => refunds++ });
  await using team = await teamWith([{ calls: [["pay"]] }, { calls: [["pay"]] }, "done"]);
  const { runId } = await team.run(team.member("a", { tools: [pay] }), "go").result;
  await assert.rejects(team.answer(runId, { value: null }).result, /needs its result/);
  await team.answer(runId, { approved: false }).text();
  const { waiting, undone, mayHaveActed } = await team.undo(runId).result;
  assert.deepEqual([waiting, undone, mayHaveActed, refunds], [[], [], undefined, 0]);
});

for (const idempotent of [true, false]) {
  Deno.test(`equal calls for two elements of a map are two calls (idempotent: ${idempotent})`, async () => {
    const charges = [];
    const pay = probe("pay", {
      idempotent,
      run: (_args, { variables: { item }, idempotencyKey }) =>
        charges.push([item, idempotencyKey]) > 1 ? "Paid." : Promise.reject(new OutcomeUnknownError("Lost.")),
    });
    // Ann's first reply is lost, and she gives up. Then Bob's call comes, and then a second round for Ann.
    await using team = await teamWith(callsThenDone(["pay", { sum: 10 }]));
    const clerk = team.member("clerk", { tools: [pay] });
    const rounds = [["ann", "bob"], ["ann"]].map((list, at) =>
      team.map(`round${at}`, { over: () => list, run: clerk, concurrency: 1 })
    );
    const waits = [];
    await approveAll(
      team,
      await team.run(team.sequential("all", rounds)).result,
      ({ kind }) => waits.push(kind),
    );
    assert.deepEqual(charges.map(([, key]) => key === charges[0][1]), [true, false, true]);
    assert.deepEqual(waits, idempotent ? [] : ["in_doubt"]);
  });
}

storeTest("a doubt follows its session, and never locks the chat", async (store) => {
  const pay = failsOnce(new OutcomeUnknownError("Lost."));
  await using team = await teamWith(
    (request) => lastText(request) === "Hello?" ? "Hello." : untilPaid(request),
    { store },
  );
  team.member("a", { tools: [pay] });
  const say = (message) => team.run("a", message, { session: "s" }).result;
  const first = await say("Pay.");
  assert.equal((await say("Hello?")).content, "Hello.");
  assert.match(resultsIn(team.requests.at(-1)).at(-1), /cannot be repeated/);
  assert.deepEqual(waitsOf(await team.runs.get(first.runId)), ["in_doubt pay"]);
  assert.deepEqual((await team.sessions.get("s")).doubts.map(({ name }) => name), ["pay"]);

  const third = await say("Pay.");
  assert.deepEqual([third.waiting[0].idempotencyKey, pay.calls.length], [pay.calls[0].key, 1]);
  await team.answer(third.runId, { value: "Paid." }).text();
  assert.equal((await team.sessions.get("s")).doubts, undefined);
});

Deno.test("an idempotent call that failed keeps its key in the session's next turn", async () => {
  const pay = failsOnce(new Error("Bad reply."), { idempotent: true });
  await using team = await teamWith(callsThenDone(["pay"]));
  team.member("a", { tools: [pay] });
  for (const message of ["Pay.", "Try again.", "Once more."]) {
    await team.run("a", message, { session: "s" }).text();
  }
  assert.deepEqual(pay.calls.map(({ key }) => key === pay.calls[0].key), [true, true, false]);
});

Deno.test("the next message cancels a run whose process has died, and its doubt follows", async () => {
  const store = memoryStore();
  let isDead = false;
  const link = new Proxy(store, {
    get: (_, name) =>
      typeof store[name] !== "function"
        ? store[name]
        : (...args) => isDead ? Promise.reject(new Error("Dead.")) : store[name](...args),
  });
  const pay = probe("pay", { run: (_args, { signal }) => untilAborted(signal) });
  await using dying = await teamWith(callsThenDone(["pay"]), { store: link, leaseMs: 120 });
  await using team = await teamWith(callsThenDone(["pay"]), { store });
  for (const each of [dying, team]) each.member("a", { tools: [pay] });
  const first = dying.run("a", "Pay.", { session: "s" });
  await until(() => pay.calls.length);
  await assert.rejects(team.run("a", "Pay.", { session: "s" }).result, { code: "conflict" });
  isDead = true;
  assert.deepEqual(waitsOf(await team.run("a", "Pay.", { session: "s" }).result), ["in_doubt pay"]);
  assert.deepEqual([(await team.runs.get(first.id)).status, pay.calls.length], ["cancelled", 1]);
});

Deno.test("a fork takes a value for what its source did, and does not undo it", async () => {
  const log = [];
  await using team = await teamWith([]);
  const charge = step({
    name: "charge",
    run: () => ({ receipt: log.push("charge") }),
    undo: () => log.push("refund"),
  });
  const { runId } = await team.run(team.sequential("flow", [charge])).result;
  const fork = await team.fork(runId, { at: 1 }).result;
  // A fork of that fork knows of the first run's charge too.
  assert.deepEqual(waitsOf(await team.fork(fork.runId, { at: 1 }).result), ["approval charge"]);
  const { variables } = await team.answer(fork.runId, { value: fork.waiting[0].earlier }).result;
  await team.undo(fork.runId).result;
  assert.deepEqual([variables, log], [{ receipt: 1 }, ["charge"]]);
});
