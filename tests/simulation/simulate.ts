import { drive, nextDay } from "./clock.ts";
import process from "node:process";
import { encryptedStore } from "../../plugins/stores/mod.ts";
import { newKey } from "../support/keys.ts";
import { brokenIn } from "./checks.ts";
import { Operator } from "./operator.ts";
import { outline, type Plan, planOf } from "./plan.ts";
import { randomFrom } from "./random.ts";
import { World } from "./world.ts";

const LONGEST_HISTORY_MS = 1_800_000;
const CALM = {
  crash: 0,
  stall: 0,
  storeFails: 0,
  actionFails: 0,
  modelFails: 0,
  meddling: 0,
  slow: 0,
  slowWrites: 0,
};

export type History = Awaited<ReturnType<typeof simulate>>;

/** Plays a plan out, the same way each time, and says which promises were broken. */
export async function simulate(plan: Plan & { encrypted?: boolean }, patient = false) {
  nextDay();
  const world = new World(plan);
  if (plan.encrypted) world.store = await encryptedStore(world.store, [newKey()]);
  const operator = new Operator(world);
  const broke = (check: string, why: string) => world.ledger.add("", { is: "broken", check, why });
  const onStray = (error) => broke("no error is Troupe's own", `Nothing caught ${error?.stack ?? error}`);
  let ids = 0;
  crypto.randomUUID = () => `0-0-0-0-${++ids}`;
  Math.random = randomFrom(-plan.seed).next;
  process.on("unhandledRejection", onStray);
  const ended = await drive(operator.work(), LONGEST_HISTORY_MS, patient);
  if (!ended) broke("every run ends", "A request never returned.");
  await drive(operator.close(), LONGEST_HISTORY_MS);
  process.off("unhandledRejection", onStray);
  const { ledger, faults, instants } = world;
  return { plan, ledger, faults, instants, broken: brokenIn(ledger.lines, plan) };
}

/** The same team with no fault but, perhaps, one crash. */
export function calm(plan: Plan, crashAt?: number): Plan {
  return { ...plan, rates: CALM, meddlings: [], change: undefined, crashAt };
}

/** Has Troupe load what it loads on first use, which takes real time and so would differ from run to run. */
export async function warmUp() {
  for (const kind of ["map", "agent"]) {
    let plan: Plan;
    let seed = 0;
    do plan = planOf(++seed, { scripts: 1 }); while (plan.root.kind !== kind || plan.actions.size > 2);
    await simulate({ ...calm(plan), background: false, replayAtEnd: true }, true);
  }
}

export function report({ plan, ledger, broken }: History) {
  const { seed, root, background, session, limits, budget, change, crashAt } = plan;
  return [
    `Seed ${seed} ${JSON.stringify({ background, session, limits, budget, change, crashAt })}`,
    outline(root),
    ledger,
    ...Array.from(broken, ([check, why]) => `BROKEN: ${check}. ${why}`),
  ].join("\n");
}
