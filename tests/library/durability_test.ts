import assert from "node:assert/strict";
import { StoreError } from "../../mod.ts";
import { memoryStore } from "../../plugins/stores/mod.ts";
import {
  afterTool,
  callsThenDone,
  cutAfter,
  entriesIn,
  probe,
  resultsIn,
  says,
  teamWith,
  tempFolder,
  until,
  untilAborted,
  who,
} from "../support/team.ts";

/** Each call stands for another process on the same SQLite file. */
async function shop(
  folder,
  {
    prompt = "clerk",
    before = [],
    refund = probe("refund", { approval: true }),
    calls = [["refund", { order: 42 }]],
    ...options
  } = {},
) {
  const script = (request) => request.tools.length ? callsThenDone(...calls)(request) : says(request);
  const team = await teamWith(script, { store: folder.file("runs.db"), ...options });
  const lookUp = probe("look_up");
  team.sequential("desk", [
    ...before.map((name) => team.member(name)),
    team.member("clerk", { systemPrompt: prompt, tools: [refund, lookUp] }),
  ]);
  return Object.assign(team, { refund, lookUp });
}

Deno.test("a call waits for a person while its siblings run, and any process can answer under a new prompt", async () => {
  await using folder = await tempFolder();
  const calls = [["refund", { order: 42 }], ["look_up"]];
  await using first = await shop(folder, { calls });
  const { runId, status, waiting } = await first.run("desk", "go").result;
  assert.deepEqual([status, first.refund.calls.length, first.lookUp.calls.length], ["waiting", 0, 1]);
  assert.ok(Date.parse(waiting[0].requestedAt) <= Date.now() && waiting[0].callId);
  assert.deepEqual(waiting, [{
    callId: waiting[0].callId,
    requestedAt: waiting[0].requestedAt,
    expiresAt: null,
    id: waiting[0].id,
    kind: "approval",
    tool: "refund",
    arguments: { order: 42 },
    path: ["desk", "clerk"],
  }]);
  assert.equal((await first.store.get(runId)).lease, null);

  await using second = await shop(folder, { calls, prompt: "a kinder clerk" });
  assert.deepEqual((await second.resume(runId).result).waiting, waiting);
  const run = second.answer(runId, { approved: true, by: "support" });
  const resolved = (await Array.fromAsync(run)).find(({ type }) => type === "approval.resolved");
  assert.deepEqual([await run.text(), resolved.by, second.refund.calls.length, second.lookUp.calls.length], [
    "done",
    "support",
    1,
    0,
  ]);
  assert.deepEqual(second.requests.map(who), ["a kinder clerk"]);
});

Deno.test("a denial tells the model its reason", async () => {
  await using folder = await tempFolder();
  await using team = await shop(folder);
  const { runId } = await team.run("desk", "go").result;
  await team.answer(runId, { approved: false, reason: "too old" }).text();
  assert.match(resultsIn(team.requests[1])[0], /denied.*too old/);
  assert.deepEqual(team.refund.calls, []);
});

Deno.test("of simultaneous answers one counts, and the others are conflicts", async () => {
  await using folder = await tempFolder();
  const refund = probe("refund", { approval: true });
  await using first = await shop(folder, { refund });
  await using second = await shop(folder, { refund });
  const { runId } = await first.run("desk", "go").result;
  const outcomes = await Promise.all(
    [first, second, first, second].map((team) =>
      team.answer(runId, { approved: true }).text().catch(({ code }) => code)
    ),
  );
  assert.deepEqual([outcomes.sort(), refund.calls.length], [["conflict", "conflict", "conflict", "done"], 1]);
});

Deno.test("an answer must name its wait where there are several, and be a yes or a no", async () => {
  await using folder = await tempFolder();
  await using team = await shop(folder, { calls: [["refund", { order: 1 }], ["refund", { order: 2 }]] });
  const { runId, waiting } = await team.run("desk", "go").result;
  const answer = (given, id = runId) => team.answer(id, given).result;
  await assert.rejects(answer({ approved: true }), /2 waits/);
  await assert.rejects(answer({ id: waiting[0].id, approved: "false" }), /true or false/);
  await assert.rejects(answer({ id: "other", approved: true }), { code: "not_found" });
  await assert.rejects(answer({ approved: true }, "nothing"), { code: "not_found" });

  assert.deepEqual((await answer({ id: waiting[1].id, approved: true })).waiting, [waiting[0]]);
  await assert.rejects(answer({ id: waiting[1].id, approved: false }), { code: "conflict" });
  assert.deepEqual(team.refund.calls.map(({ args }) => args), [waiting[1].arguments]);
});

Deno.test("an answer reaches a run that is still busy with the call's siblings", async () => {
  const refund = probe("refund", { approval: true });
  const slow = probe("slow", { run: () => until(() => refund.calls.length) });
  await using team = await teamWith(callsThenDone(["refund"], ["slow"]));
  const run = team.run(team.member("a", { tools: [refund, slow] }), "go");
  for await (const { type } of run) if (type === "approval.requested") break;
  assert.deepEqual(await Promise.all([team.answer(run.id, { approved: true }).text(), run.text()]), [
    "done",
    "done",
  ]);
});

Deno.test("a run whose route has changed goes on along the one that it began on", async () => {
  await using folder = await tempFolder();
  await using first = await shop(folder);
  const { runId } = await first.run("desk", "go").result;
  await using changed = await shop(folder, { before: ["greeter"] });
  assert.equal(await changed.answer(runId, { approved: true }).text(), "done");
  assert.deepEqual([changed.refund.calls.length, /greeter/.test(await changed.runs.export(runId))], [
    1,
    false,
  ]);
});

Deno.test("an open wait still needs its answer after the config has dropped the approval", async () => {
  await using folder = await tempFolder();
  await using first = await shop(folder);
  const { runId } = await first.run("desk", "go").result;
  await using lax = await shop(folder, { refund: probe("refund") });
  assert.deepEqual([(await lax.resume(runId).result).status, lax.refund.calls], ["waiting", []]);
});

Deno.test("an interrupted call runs again by itself only where it is idempotent", async () => {
  for (
    const [idempotent, approved, runs, told] of [[true, undefined, 1, /ran/], [false, true, 1, /ran/], [
      false,
      false,
      0,
      /did not happen/,
    ]]
  ) {
    const pay = probe("pay", { idempotent });
    await using team = await teamWith(callsThenDone(["pay"]));
    await team.run(team.member("a", { tools: [pay] }), "go", { runId: "r" }).text();
    const exported = await team.runs.export("r");
    await team.runs.delete("r");
    await team.runs.import(
      cutAfter(exported, entriesIn(exported).find(({ type }) => type === "action.started").seq),
    );

    const { waiting } = await team.resume("r").result;
    assert.deepEqual(waiting.map(({ kind }) => kind), idempotent ? [] : ["in_doubt"]);
    if (!idempotent) await team.answer("r", { approved }).text();
    assert.deepEqual(pay.calls.map(({ key }) => key), Array(1 + runs).fill(pay.calls[0].key));
    assert.match(resultsIn(team.requests.at(-1))[0], told);
  }
});

Deno.test("an unsafe tool starts only once its start is on disk", async () => {
  const store = memoryStore();
  const synced = [];
  const append = store.append.bind(store);
  store.append = (lease, entries, options) =>
    append(lease, entries, options).finally(() => options.sync && synced.push(...entries));
  const pay = probe("pay", {
    run: () => synced.some(({ type, data }) => type === "action.started" && data.name === "pay"),
  });
  await using team = await teamWith(callsThenDone(["pay"]), { store });
  await team.run(team.member("a", { tools: [pay] }), "go").text();
  assert.deepEqual(resultsIn(team.requests[1]), ["true"]);
});

Deno.test("a store that fails in mid-run fails the run, runs no unrecorded tool, and loses nothing", async () => {
  const store = memoryStore();
  let full = true;
  const append = store.append.bind(store);
  store.append = (lease, entries, options) =>
    full && entries.some(({ type }) => type === "action.started")
      ? Promise.reject(new StoreError("The disk is full."))
      : append(lease, entries, options);
  const pay = probe("pay");
  await using team = await teamWith(callsThenDone(["pay"]), { store });
  const { runId, error } = await team.run(team.member("a", { tools: [pay] }), "go").result;
  assert.deepEqual([error, pay.calls], [{ code: "store_failed", message: "The disk is full." }, []]);
  full = false;
  assert.equal(await team.resume(runId).text(), "done");
  assert.deepEqual([team.requests.length, pay.calls.length], [2, 1]);
});

Deno.test("a live run cannot be taken or started again, and a cancel reaches it from another process", async () => {
  await using folder = await tempFolder();
  const refund = probe("refund", { run: (_args, { signal }) => untilAborted(signal) });
  await using owner = await shop(folder, { refund });
  await using other = await shop(folder);
  const run = owner.run("desk", "go");
  await until(() => refund.calls.length);
  assert.deepEqual((({ status, toolsUsed }) => [status, toolsUsed])(await other.runs.get(run.id)), [
    "running",
    ["refund"],
  ]);
  await assert.rejects(other.resume(run.id).result, { code: "conflict" });
  await assert.rejects(other.run("desk", "go", { runId: run.id }).result, { code: "conflict" });
  await assert.rejects(other.runs.delete(run.id), { code: "conflict" });
  assert.deepEqual([(await other.cancel(run.id)).status, (await run.result).status], [
    "cancelled",
    "cancelled",
  ]);
});

Deno.test("a waiting run can be cancelled, and then takes no answer", async () => {
  await using folder = await tempFolder();
  await using team = await shop(folder);
  const { runId } = await team.run("desk", "go").result;
  assert.equal((await team.cancel(runId)).status, "cancelled");
  await assert.rejects(team.answer(runId, { approved: true }).result, { code: "conflict" });
  assert.deepEqual(team.refund.calls, []);
});

Deno.test("a completed run gives its result again, and a failed one retries only what failed", async () => {
  let down = true;
  const pay = probe("pay");
  await using team = await teamWith((request) =>
    down && afterTool(request) ? new Error("down") : callsThenDone(["pay"])(request)
  );
  const { runId, status } = await team.run(team.member("a", { tools: [pay] }), "go").result;
  down = false;
  const result = await team.resume(runId).result;
  assert.deepEqual([status, result.status, await team.resume(runId).result], ["failed", "completed", result]);
  assert.deepEqual([team.requests.length, pay.calls.length], [3, 1]);
});

Deno.test("a fork keeps the outcomes up to a seq, and asks before it repeats a call after it", async () => {
  const pay = probe("pay");
  await using team = await teamWith(callsThenDone(["pay"]));
  const run = team.run(team.member("a", { tools: [pay] }), "go");
  const events = await Array.fromAsync(run);
  const at = (type) => events.find((event) => event.type === type).seq;

  await team.fork(run.id, { at: at("tool.completed") }).text();
  assert.deepEqual([team.requests.length, pay.calls.length, team.warnings], [3, 1, []]);
  const { waiting } = await team.fork(run.id, { at: at("model.completed"), runId: "again" }).result;
  assert.deepEqual(waiting.map(({ kind, earlier }) => [kind, earlier]), [["approval", "pay ran"]]);
  await team.answer("again", { approved: true }).text();
  assert.deepEqual([team.requests.length, pay.calls.length], [4, 2]);
  assert.notEqual(pay.calls[1].key, pay.calls[0].key);
  await assert.rejects(team.fork(run.id, { at: 999 }).result, /seq from 1 to/);
});

Deno.test("a follower in another process hears every recorded event once, through a wait", async () => {
  await using folder = await tempFolder();
  await using owner = await shop(folder);
  await using watcher = await shop(folder);
  const { runId } = await owner.run("desk", "go").result;
  const heard = [watcher, owner].map((team) =>
    Array.fromAsync(team.runs.events(runId, { follow: true, after: 1 }))
  );
  await owner.answer(runId, { approved: true }).text();
  const [, ...recorded] = await Array.fromAsync(owner.runs.events(runId));
  for (const events of await Promise.all(heard)) assert.deepEqual(events.filter(({ seq }) => seq), recorded);
  assert.equal(recorded.at(-1).type, "run.completed");
});

Deno.test("pruning removes the runs that have ended, and keeps those that wait", async () => {
  await using folder = await tempFolder();
  await using team = await shop(folder);
  await team.run(team.member("other"), "go").text();
  const { runId } = await team.run("desk", "go").result;
  assert.equal(await team.runs.prune(new Date(0)), 0);
  assert.equal(await team.runs.prune(new Date(Date.now() + 1000)), 1);
  assert.deepEqual((await team.runs.list()).map((run) => run.runId), [runId]);
  await assert.rejects(team.runs.prune(new Date("soon")), /not a date/);
});

Deno.test("ten times the steps take at most twelve times the bytes", async () => {
  await using team = await teamWith(() => ({ calls: [["echo", { text: "again" }]] }), {
    limits: { maxSteps: 1000 },
  });
  const bytesOf = async (maxIterations) => {
    const { runId } = await team.run(
      team.member(`a${maxIterations}`, { tools: ["echo"], maxIterations }),
      "go",
    ).result;
    return (await team.runs.export(runId)).length;
  };
  assert.ok(await bytesOf(300) <= 12 * await bytesOf(30));
});
