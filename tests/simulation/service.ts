// The other side of every tool, step, effect and undo.
import { sleep } from "./clock.ts";
import type { Job } from "./ledger.ts";
import { type Action, PLANTED } from "./plan.ts";
import type { Link } from "./world.ts";

const FAILURES = ["refused", "refused", "request lost", "reply lost", "hangs", "acts and throws"] as const;
/** Longer than the timeouts of tools and steps. */
const HANG_MS = 500;

/** Takes effect at once or not at all, and then takes its time to say so. */
export async function callService(process: Link, is: "call" | "undo", action: Action, job: Job, context) {
  const { world, stalled } = process;
  const { random, ledger } = world;
  process.requireAlive();
  // To give unsafe work retries is to say that it does not act and then throw.
  const mayThrow = is === "undo" || !action.retries || action.safety !== "unsafe";
  const failure = world.strikes("actionFails")
    ? random.pick(...FAILURES.slice(0, mayThrow ? undefined : -1))
    : undefined;
  const fate = failure ?? "ok";
  const acted = fate !== "refused" && fate !== "request lost";
  ledger.add(context.runId, { is, job, key: context.idempotencyKey, acted, fate, stalled });
  if (world.strikes("crash", 0.5)) process.crash(`during ${job}`);
  world.onInstant();
  if (fate === "hangs") await sleep(HANG_MS);
  else if (random.chance(0.3)) await sleep(random.int(1, 10));
  if (fate === "refused") throw Object.assign(new Error("The service said no."), { name: "NotDoneError" });
  if (fate === "acts and throws") throw new Error("The reply is not JSON.");
  if (fate.endsWith("lost")) throw Object.assign(new Error("The line broke."), { code: "ECONNRESET" });
  if (is === "call" && fate === "ok") ledger.add(context.runId, { is: "returned", job });
  return { [action.name]: action.untrusted ? PLANTED : "done" };
}
