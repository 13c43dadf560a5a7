import assert from "node:assert/strict";
import { inspect } from "node:util";
import { createActor, createMachine, toPromise } from "xstate";
import { effect, step } from "../../../mod.ts";
import { ago, DAY } from "../../support/clock.ts";
import { storeTest } from "../../support/stores.ts";
import { callsThenDone, lastText, probe, resultsIn, says, teamWith } from "../../support/team.ts";
import { reaches } from "../waits/support.ts";

const acme = { user: "ann", labels: { tenant: "acme" } };
const byTenant = ({ labels }) => ({ db: `db-${labels.tenant}` });

Deno.test("tools, steps, functions, effects, undos and middleware all get the run's deps", async () => {
  const [asked, seen] = [[], {}];
  const note = (name) => (_input, { deps }) => void (seen[name] = deps.db);
  const wrap = (name) => (call, next) => (seen[name] = call.context.deps.db, next(call));
  await using troupe = await teamWith(callsThenDone(["look"]), {
    deps: ({ secret: _, ...run }) => (asked.push(run), Promise.resolve(byTenant(run))),
    plugins: [{
      name: "audit",
      middleware: { model: wrap("modelMiddleware"), tool: wrap("toolMiddleware") },
    }],
  });
  const machine = createMachine({
    initial: "working",
    states: {
      working: { invoke: { src: effect("work", note("effect")), onDone: "done" } },
      done: { type: "final" },
    },
  });
  const flow = troupe.sequential("flow", [
    troupe.member("clerk", { tools: [probe("look", { run: note("tool") })] }),
    step({ name: "book", run: note("step"), undo: note("undo") }),
    note("function"),
    troupe.machine("machine", machine),
  ]);
  await troupe.run(flow, "Go", { runId: "r", ...acme }).text();
  assert.deepEqual(asked, [{ runId: "r", userId: "ann", labels: acme.labels }]);
  await troupe.undo("r").result;
  const users = ["tool", "step", "function", "effect", "undo", "modelMiddleware", "toolMiddleware"];
  assert.deepEqual(seen, Object.fromEntries(users.map((name) => [name, "db-acme"])));
});

Deno.test("the deps of the options and of plugins are put together", async () => {
  await using troupe = await teamWith([], {
    deps: byTenant,
    plugins: [{ name: "mail", deps: () => ({ smtp: 25 }) }],
  });
  const { variables } = await troupe.run((_state, { deps }) => deps, "Go", acme).result;
  assert.deepEqual(variables, { db: "db-acme", smtp: 25 });
});

async function desk(store, deps, wait = { signal: "go" }) {
  const troupe = await teamWith(says, { store, deps });
  const read = step({ name: "read", readOnly: true, run: (_state, { deps }) => ({ db: deps.db }) });
  troupe.sequential("flow", [troupe.wait("gate", wait), read]);
  return troupe;
}

storeTest("a worker makes each queued run's deps itself, and again after a wait", async (store) => {
  await using front = await desk(store, () => assert.fail("A submit needs no deps."));
  const tenants = ["acme", "globex", "initech"];
  for (const tenant of tenants) await front.queue.submit("flow", "Go", { runId: tenant, labels: { tenant } });
  let era = "old";
  await using worker = await desk(store, ({ labels }) => ({ db: `${era}-${labels.tenant}` }));
  worker.queue.work();
  for (const tenant of tenants) await reaches(worker, tenant, "waiting");
  era = "new";
  for (const tenant of tenants) await worker.queue.signal(tenant, "go");
  for (const tenant of tenants) {
    assert.equal((await reaches(worker, tenant, "completed")).variables.db, `new-${tenant}`);
  }
});

function flaky() {
  const state = {
    isDown: false,
    deps(run) {
      if (state.isDown) throw new Error(`The vault refused ${run.secret("hunter2-hunter2")}.`);
      return byTenant(run);
    },
  };
  return state;
}

storeTest("deps that throw start nothing, and leave a waiting run as it was", async (store) => {
  const vault = flaky();
  await using troupe = await desk(store, vault.deps);
  const { runId, waiting } = await troupe.run("flow", "Go", acme).result;
  vault.isDown = true;
  for (const run of [troupe.run("flow", "Go", acme), troupe.signal(runId, "go"), troupe.resume(runId)]) {
    await assert.rejects(run.result, (error) => {
      assert.match(error.message, /deps.*The vault refused \[redacted\]/);
      return !inspect(error).includes("hunter2");
    });
  }
  assert.deepEqual((await troupe.runs.list()).map((run) => run.waiting), [waiting]);
  vault.isDown = false;
  assert.equal((await troupe.signal(runId, "go").result).variables.db, "db-acme");
});

storeTest("deps that throw in a worker lose neither a queued run nor a timer's", async (store) => {
  const vault = flaky();
  await using troupe = await desk(store, vault.deps, { for: "0s" });
  await using sleeper = await desk(store, vault.deps, { for: "1h" });
  await ago(DAY, () => sleeper.run("flow", "Go", { runId: "slept", ...acme }).result);
  await troupe.queue.submit("flow", "Go", { runId: "queued", ...acme });
  vault.isDown = true;
  troupe.queue.work();
  for (const runId of ["slept", "queued"]) {
    assert.match((await reaches(troupe, runId, "failed")).error.message, /The vault refused \[redacted\]/);
  }
  vault.isDown = false;
  for (const runId of ["slept", "queued"]) {
    await troupe.queue.resume(runId);
    assert.equal((await reaches(troupe, runId, "completed")).variables.db, "db-acme");
  }
});

Deno.test("a run whose deps throw can still be cancelled, and a replay asks for none", async () => {
  const vault = flaky();
  await using troupe = await desk("memory", vault.deps);
  const [done, stuck] = [
    await troupe.run("flow", "Go", acme).result,
    await troupe.run("flow", "Go", acme).result,
  ];
  await troupe.signal(done.runId, "go").text();
  vault.isDown = true;
  assert.equal((await troupe.cancel(stuck.runId)).status, "cancelled");
  assert.equal((await troupe.replay(await troupe.runs.export(done.runId)).result).variables.db, "db-acme");
});

const TOKEN = "tok-acme-4f9a8b7c";
const UNSHARED = "only-in-the-deps";
const withToken = ({ secret }) => ({ token: secret(TOKEN), note: UNSHARED });

/** Tools and a step that let the token out in every way that they can. */
function careless(troupe) {
  const tools = [
    probe("returns", { run: (_args, { deps }) => ({ header: `Bearer ${deps.token}` }) }),
    probe("throws", { run: (_args, { deps }) => Promise.reject(new Error(`401 for ${deps.token}`)) }),
    probe("sets", {
      *run(_args, { deps, setVariable, saveForUndo }) {
        yield deps.token;
        setVariable("token", deps.token);
        saveForUndo(deps.token);
      },
    }),
  ].map(({ calls: _, ...tool }) => tool);
  const leak = step({ name: "leak", run: (_state, { deps }) => ({ key: deps.token }) });
  const reader = troupe.agent({ name: "reader", systemPrompt: "{{ vars.key }} {{ vars.token }}", tools });
  return troupe.sequential("flow", [
    leak,
    reader,
    troupe.member("last", { systemPrompt: "{{ vars.token }}" }),
  ]);
}
const callsAll = (request) =>
  request.tools?.length ? callsThenDone(["returns"], ["throws"], ["sets"])(request) : "done";

function assertHidden(what, value) {
  const text = inspect(value, { depth: Infinity, maxStringLength: Infinity, maxArrayLength: Infinity });
  assert.match(text, /\[redacted\]/, what);
  for (const hidden of [TOKEN, UNSHARED]) assert.ok(!text.includes(hidden), `${hidden} is in ${what}`);
}

storeTest("deps and their secrets reach no store, model, event or result", async (store) => {
  const events = [];
  await using troupe = await teamWith(callsAll, {
    store,
    deps: withToken,
    plugins: [{ name: "ear", onEvent: (event) => events.push(event) }],
  });
  const flow = careless(troupe);
  const result = await troupe.run(flow, `Use ${TOKEN}`, { session: "s" }).result;
  const queued = await troupe.queue.submit(flow, "Go");
  troupe.queue.work();
  await reaches(troupe, queued, "completed");
  assertHidden("the result", result);
  assertHidden("the requests", troupe.requests);
  assertHidden("the events", events);
  assertHidden("the session", await troupe.sessions.get("s"));
  assertHidden("the list", await troupe.store.list({}));
  for (const runId of [result.runId, queued]) assertHidden("the journal", await troupe.store.entries(runId));
});

Deno.test("deps and their secrets reach no inspector and no saved snapshot", async () => {
  await using troupe = await teamWith(callsAll, { deps: withToken });
  const seen = [];
  const parent = createMachine({
    initial: "working",
    states: {
      working: { invoke: { src: careless(troupe), input: { message: "Go" }, onDone: "done" } },
      done: { type: "final" },
    },
  });
  const actor = createActor(parent, { inspect: (event) => seen.push(JSON.stringify(event)) });
  const unsubscribe = actor.system.inspect(({ type }) => {
    if (type === "@xstate.snapshot") {
      queueMicrotask(() => seen.push(JSON.stringify(actor.getPersistedSnapshot())));
    }
  });
  await toPromise(actor.start());
  unsubscribe.unsubscribe();
  assertHidden("the inspector", seen);
});

Deno.test("a secret is hidden in its own run alone", async () => {
  await using troupe = await teamWith(lastText, {
    deps: ({ userId, secret }) => userId === "ann" && secret(TOKEN),
  });
  const clerk = troupe.member("clerk");
  assert.equal(await troupe.run(clerk, TOKEN, { user: "ann" }).text(), "[redacted]");
  assert.equal(await troupe.run(clerk, TOKEN, { user: "bob" }).text(), TOKEN);
});

Deno.test("a tool is offered only to the runs that it is enabled for, and refused to the others", async () => {
  const asked = [];
  const refund = probe("refund", { enabled: (run) => (asked.push(run), run.deps.db === "db-acme") });
  const broken = probe("broken", { enabled: () => Promise.reject(new Error("No database.")) });
  await using troupe = await teamWith(callsThenDone(["refund"]), { deps: byTenant });
  const clerk = troupe.member("clerk", { tools: [refund, broken, "calculator"] });
  const offeredTo = async (options) => {
    await troupe.run(clerk, "Go", options).text();
    return troupe.requests.at(-1).tools.map(({ name }) => name);
  };
  assert.deepEqual(await offeredTo(acme), ["refund", "calculator"]);
  assert.deepEqual({ ...asked[0] }, { userId: "ann", labels: acme.labels, deps: { db: "db-acme" } });
  assert.deepEqual(await offeredTo({ labels: { tenant: "globex" } }), ["calculator"]);
  assert.deepEqual(await offeredTo({}), ["calculator"]);
  assert.equal(refund.calls.length, 1);
});

Deno.test("enabled is asked again before an approved call runs, and the run still replays", async () => {
  let mayRefund = true;
  const refund = probe("refund", { approval: true, enabled: ({ deps }) => deps.mayRefund });
  await using troupe = await teamWith(callsThenDone(["refund"]), { deps: () => ({ mayRefund }) });
  const clerk = troupe.member("clerk", { tools: [refund] });
  const [first, second] = [await troupe.run(clerk, "Go").result, await troupe.run(clerk, "Go").result];
  await troupe.answer(first.runId, { approved: true }).text();
  mayRefund = false;
  await troupe.answer(second.runId, { approved: true }).text();
  assert.equal(refund.calls.length, 1);
  assert.match(resultsIn(troupe.requests.at(-1))[0], /refund/);
  for (const { runId } of [first, second]) {
    assert.equal(await troupe.replay(await troupe.runs.export(runId)).text(), "done");
  }
});
