import assert from "node:assert/strict";
import { step } from "../../mod.ts";
import { memoryStore } from "../../plugins/stores/mod.ts";
import { callsThenDone, cutAfter, entriesIn, probe, teamWith } from "../support/team.ts";

const AMOUNT = { type: "object", properties: { amount: { type: "number" } } };
const never = () => assert.fail("It was called.");

async function open(
  store,
  { tool = {}, tools = undefined, steps = ["clerk"], name = "flow", ...options } = {},
) {
  const team = await teamWith(callsThenDone(["pay", { amount: 5 }]), { store, ...options });
  team.member("clerk", {
    tools: tools ?? [probe("pay", { parameters: AMOUNT, approval: true, ...tool }), probe("verify")],
  });
  team.member("other");
  team.sequential(name, steps);
  return team;
}

Deno.test("a plan tells how each change bears on a waiting call, and calls and writes nothing", async () => {
  const store = memoryStore();
  await using first = await open(store);
  const { runId } = await first.run("flow", "go").result;
  const before = [await store.entries(runId), await store.get(runId)];
  for (
    const [change, fits, reason, version = "current"] of [
      [{ tool: { description: "Reworded." }, steps: ["clerk", "other"] }, true, /^null$/],
      [{ steps: ["other", "clerk"] }, true, /^null$/, "recorded"],
      [{ name: "renamed" }, true, /^null$/, "recorded"],
      [{ tools: [] }, false, /"clerk" no longer has that tool/],
      [{ tool: { parameters: { ...AMOUNT, required: ["order"] } } }, false, /no longer fit.*order/],
      [{ tool: { parameters: { ...AMOUNT, required: ["amount"] } } }, true, /schema has changed/],
      [{ tool: { approval: false } }, true, /no longer needs approval/],
      [{ tool: { approval: never, enabled: never } }, true, /^null$/],
      [{ policies: [{ tool: "pay", after: "verify" }] }, false, /would be refused.*after "verify"/],
    ]
  ) {
    await using team = await open(store, { ...change, deps: never });
    const { runs: [run, ...others] } = await team.plan();
    assert.deepEqual([run.runId, run.fits, others, team.requests], [runId, fits, [], []], String(reason));
    assert.match(String(run.reason), reason);
    assert.equal(run.version, version);
  }
  assert.deepEqual([await store.entries(runId), await store.get(runId)], before);
});

Deno.test("a plan covers queued and interrupted runs over many pages, and no run that has ended", async () => {
  const store = memoryStore();
  const ship = step({ name: "ship", run() {} });
  await using first = await open(store, { steps: [ship] });
  const { runId } = await first.run("flow", "go").result;
  const exported = await first.runs.export(runId);
  const started = entriesIn(exported).findIndex(({ type }) => type === "action.started") + 1;
  await first.runs.import(cutAfter(exported, started).replace(runId, "interrupted"));
  for (let count = 0; count < 520; count++) await first.queue.submit("flow", "go");

  assert.ok((await first.plan()).runs.every(({ fits }) => fits));
  await using team = await open(store, { steps: ["other"] });
  const { runs } = await team.plan();
  assert.deepEqual([runs.length, runs.filter(({ fits }) => !fits).map((run) => run.runId)], [521, [
    "interrupted",
  ]]);
  assert.match(runs.at(-1).reason, /has started \/flow#0\/ship#0/);
});

Deno.test("a plan names a signal that was renamed while a run waits for it", async () => {
  const store = memoryStore();
  const listeningFor = (signal) =>
    teamWith(never, { store, config: { agents: [], workflows: [{ name: "paid", type: "wait", signal }] } });
  await using first = await listeningFor("receipt");
  await first.run("paid", "go").result;
  await using second = await listeningFor("proof");
  assert.equal((await first.plan()).runs[0].reason, null);
  assert.match((await second.plan()).runs[0].reason, /"proof", but this run still needs "receipt"/);
});
