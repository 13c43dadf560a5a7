import { calm, report, simulate, warmUp } from "./simulate.ts";
import assert from "node:assert/strict";
import { brokenIn } from "./checks.ts";
import { type Agent, type Plan, planOf } from "./plan.ts";

await warmUp();

async function keepsPromises(plan: Parameters<typeof simulate>[0]) {
  const history = await simulate(plan);
  if (history.broken.size) assert.fail(report(history));
  return history;
}

/** The first plans that fit. */
function plans(count: number, fits: (plan: Plan) => boolean, options = {}) {
  const found: Plan[] = [];
  for (let seed = 1; found.length < count; seed++) {
    const plan = planOf(seed, options);
    if (fits(plan)) found.push(plan);
  }
  return found;
}

Deno.test("no generated history breaks a promise", async () => {
  const seen = new Set<string>();
  for (const plan of plans(150, () => true)) {
    const { ledger, faults } = await keepsPromises(plan);
    for (const { is } of ledger.lines) seen.add(is);
    for (const [kind, count] of Object.entries(faults)) if (count) seen.add(kind);
  }
  const wanted = [
    "crash",
    "stall",
    "storeFails",
    "undo",
    "cancelled",
    "forking",
    "signal used",
    "answer taken",
  ];
  assert.deepEqual(wanted.filter((each) => !seen.has(each)), []);
});

Deno.test("nor does one on an encrypted store", async () => {
  for (const plan of plans(30, ({ seed }) => seed > 300)) await keepsPromises({ ...plan, encrypted: true });
});

Deno.test("a script that is crashed before and after each write makes each call once", async () => {
  const isLoneScript = ({ root, limits, budget }: Plan) =>
    root.kind === "agent" && !root.callee && root.tools.length > 1 && limits.maxSteps > 10 &&
    !limits.tokens && !budget;
  for (const plan of plans(4, isLoneScript, { scripts: 1 })) {
    const { instants, ledger } = await keepsPromises(calm(plan));
    assert.match(String(ledger), /action\.completed \S+:call#\d+:call#\d+/);
    for (let crashAt = 0; crashAt < instants; crashAt++) {
      const { ledger } = await keepsPromises(calm(plan, crashAt));
      assert.match(String(ledger), /CRASHES[^]*ended (undone )?completed/);
    }
  }
});

Deno.test("an undo that is crashed before and after each write takes each effect back once", async () => {
  const canUndo = ({ root, actions, background }: Plan) =>
    background && root.kind === "sequential" && actions.size === 2 &&
    actions.values().every(({ undo }) => undo);
  const plan = { ...plans(1, canUndo)[0], undoAtEnd: true };
  const { instants, ledger } = await keepsPromises(calm(plan));
  assert.ok(ledger.lines.some(({ is }) => is === "undo"));
  for (let crashAt = 0; crashAt < instants; crashAt++) await keepsPromises(calm(plan, crashAt));
});

Deno.test("a seed gives the same history each time", async () => {
  const some = plans(20, () => true, { scripts: 0.3 });
  // Each history has a day of its own.
  const tell = async (plan: Plan) => report(await simulate(plan)).replace(/\d{4}-\d\d-\d\dT/g, "");
  const first: string[] = [];
  for (const plan of some) first.push(await tell(plan));
  for (const plan of some.reverse()) assert.equal(await tell(plan), first.pop());
});

Deno.test("the checks notice an effect that the ledger has twice", async () => {
  const isUnsafeStep = ({ root }: Plan) => root.kind === "step" && root.action.safety === "unsafe";
  const { plan, ledger: { lines } } = await keepsPromises(calm(plans(1, isUnsafeStep)[0]));
  const twice = [lines.find(({ is }) => is === "call")!, ...lines];
  assert.deepEqual([...brokenIn(twice, plan).keys()], ["no unsafe effect happens twice"]);
});

const has = (fits: (agent: Agent) => boolean) => (plan: Plan) => plan.agents.values().some(fits);
const isScript = ({ style, tools }: Agent) =>
  style === "script" && tools.filter(({ approval }, at) => at && approval).length > 1;

Deno.test("equal calls in the elements of a map keep their own keys and doubts", async () => {
  const makesEqualCalls = has(({ equalCalls, stubborn }) => equalCalls && stubborn);
  for (
    const plan of plans(
      40,
      (plan) => makesEqualCalls(plan) && plan.rates.actionFails > 0.3 && !plan.meddlings.includes("fork"),
    )
  ) {
    await keepsPromises(plan);
  }
});

Deno.test("a script that waits through a change of its agent's tools runs only what was approved", async () => {
  for (
    const plan of plans(15, (plan) => has(isScript)(plan) && plan.change === "a tool is removed", {
      scripts: 1,
    })
  ) {
    await keepsPromises(plan);
  }
});
