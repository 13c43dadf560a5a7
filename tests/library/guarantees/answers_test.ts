import assert from "node:assert/strict";
import { createActor, createMachine, getNextSnapshot, toPromise, waitFor } from "xstate";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { callsThenDone, pause, probe, teamWith, until, untilAborted } from "../../support/team.ts";
import { waitsOf } from "./support.ts";

async function desk(options = {}, pay = probe("pay", { approval: true })) {
  const team = await teamWith(callsThenDone(["pay"]), options);
  return Object.assign(team, { pay, clerk: team.member("clerk", { tools: [pay] }) });
}

/** The store, whose call number `position` waits for `interrupt` before it is made, or before it returns. */
function interrupted(store, position, side, interrupt) {
  let calls = 0;
  const methods = ["get", "entries", "update", "commands", "append"];
  const wrap = (name) => async (...args) => {
    const isTheOne = calls++ === position;
    if (isTheOne && side === "before") await interrupt();
    const result = await store[name](...args);
    if (isTheOne && side === "after") await interrupt();
    return result;
  };
  return new Proxy(store, {
    get: (_, name) => methods.includes(name) ? wrap(name) : store[name]?.bind?.(store) ?? store[name],
  });
}

Deno.test("a cancel that has returned is final, at whatever point of an approval it came", async () => {
  let cancels = 0;
  for (let position = 0, isUnowned = true; isUnowned; position++) {
    for (const side of ["before", "after"]) {
      const store = memoryStore();
      await using canceller = await desk({ store });
      const { runId } = await canceller.run("clerk", "go").result;
      const cancel = async () => {
        // Once the approver owns the run, a cancel waits for it, and so cannot have returned.
        isUnowned = (await store.get(runId)).lease === null;
        if (isUnowned) await canceller.cancel(runId);
      };
      await using approver = await desk({ store: interrupted(store, position, side, cancel) });
      await approver.answer(runId, { approved: true }).result.catch(({ code }) =>
        assert.equal(code, "conflict")
      );
      cancels += +isUnowned;
      assert.deepEqual(
        [(await store.get(runId)).status, approver.pay.calls.length],
        isUnowned ? ["cancelled", 0] : ["completed", 1],
        `${side} call ${position}`,
      );
    }
  }
  assert.ok(cancels >= 5);
});

Deno.test("an answer without the run's own tool is refused, and the wait stays open", async () => {
  const pay = probe("pay", { approval: true });
  await using team = await teamWith(callsThenDone(["pay"]));
  const { runId } = await team.run(team.member("clerk"), "go", { tools: [pay] }).result;
  await assert.rejects(team.answer(runId, { approved: true }).result, /started with the tool "pay"/);
  assert.deepEqual(waitsOf(await team.runs.get(runId)), ["approval pay"]);
  await team.answer(runId, { approved: true }, { tools: [pay] }).text();
  assert.equal(pay.calls.length, 1);
});

async function waitingActor(logic) {
  const actor = createActor(logic, { input: { message: "go", runId: "r" } }).start();
  await waitFor(actor, ({ value }) => value === "waiting");
  return actor;
}

Deno.test("an invoked actor ends when another process answers its run", async () => {
  const store = memoryStore();
  await using here = await desk({ store });
  await using there = await desk({ store });
  const actor = await waitingActor(here.clerk);
  await until(async () => (await there.runs.get("r")).status === "waiting");
  await there.answer("r", { approved: true }).text();
  await until(() => actor.getSnapshot().status === "done");
  assert.deepEqual([actor.getSnapshot().output.content, here.pay.calls, there.pay.calls.length], [
    "done",
    [],
    1,
  ]);
});

Deno.test("leaving the state of an actor that waits cancels its run, and frees its session", async () => {
  await using team = await desk();
  const chart = createMachine({
    initial: "working",
    states: {
      working: {
        invoke: { src: team.clerk, input: { message: "go", runId: "r", session: "s" } },
        on: { "troupe.waiting": "left" },
      },
      left: {},
    },
  });
  await waitFor(createActor(chart).start(), ({ value }) => value === "left");
  await until(async () => (await team.runs.get("r")).status === "cancelled");
  assert.equal((await team.run("clerk", "again", { session: "s" }).result).status, "waiting");
});

Deno.test("asking XState what an answer would do gives no answer", async () => {
  await using team = await desk();
  const actor = await waitingActor(team.clerk);
  getNextSnapshot(team.clerk, actor.getSnapshot(), { type: "troupe.answer", approved: true });
  await pause(20);
  // A denial counts only if nothing has answered before it.
  actor.send({ type: "troupe.answer", approved: false });
  await toPromise(actor);
  assert.deepEqual([team.pay.calls, team.warnings], [[], []]);
});

Deno.test("a run's own async onEvent that rejects is a warning", async () => {
  await using team = await desk({}, probe("pay"));
  const onEvent = () => Promise.reject(new Error("The pager is down."));
  assert.equal(await team.run("clerk", "go", { onEvent }).text(), "done");
  assert.match(team.warnings.join(), /pager is down/);
});

Deno.test("a turn that waits is in its session's transcript, and is there once after the answer", async () => {
  await using team = await desk();
  const roles = async () => (await team.sessions.get("s")).transcript.map(({ role }) => role);
  const turn = ["user", "assistant", "tool", "assistant"];
  for (const earlier of [[], turn]) {
    const { runId } = await team.run("clerk", "go", { session: "s" }).result;
    assert.deepEqual(await roles(), [...earlier, "user", "assistant"]);
    await team.answer(runId, { approved: true }).text();
    assert.deepEqual(await roles(), [...earlier, ...turn]);
  }
});

for (const readOnly of [false, true]) {
  const call = readOnly ? "a read-only call leaves no doubt" : "an unsafe call says that it may have acted";
  Deno.test(`a cancel during ${call}`, async () => {
    const run = (_args, { signal }) => untilAborted(signal);
    await using team = await desk({}, probe("pay", { readOnly, run }));
    const running = team.run("clerk", "go");
    await until(() => team.pay.calls.length);
    const result = await team.cancel(running.id);
    const { inDoubt = false } = (await Array.fromAsync(running)).find(({ type }) => type === "tool.failed");
    assert.deepEqual(
      [result.status, waitsOf(result), /may have taken effect/.test(result.error.message), inDoubt],
      ["cancelled", readOnly ? [] : ["in_doubt pay"], !readOnly, !readOnly],
    );
  });
}
