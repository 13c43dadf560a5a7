import type { Timer } from "../../core/contracts/store.ts";
import { hasEnded } from "../../core/data/result.ts";
import { Outage, outageDelayMs } from "../../core/engine/outage.ts";
import { tellParent } from "../commands/family.ts";
import type { Runner } from "../driver/runner.ts";
import { EXPIRY, NOTICE, NOTICE_DELAY_MS, OUTAGE, type OutageTimer, TELL_PARENT } from "../driver/timers.ts";

const POLL_MS = 500;
const MOST_AT_A_POLL = 100;

/** Fires the timers that are due, and gives the milliseconds until it should look again. */
export async function fireTimers(runner: Runner): Promise<number> {
  const { timers } = runner.store;
  const due = await timers.take(MOST_AT_A_POLL, NOTICE_DELAY_MS);
  for (const timer of due) {
    if (timer.name.startsWith(NOTICE)) runner.notices.send(timer);
    else if (timer.name.startsWith(OUTAGE)) await probe(runner, timer);
    else if (await expire(runner, timer)) await timers.set(timer, null);
  }
  return due.length < MOST_AT_A_POLL ? POLL_MS : 0;
}

/** Wakes a run that waits out an outage, where it is its turn to try. */
async function probe(runner: Runner, timer: Timer): Promise<void> {
  const { store } = runner;
  const [waitId, model, since, failsAt]: OutageTimer = JSON.parse(timer.name.slice(OUTAGE.length));
  if (Date.now() < failsAt && !await new Outage(store, model).mayTry(since)) {
    await store.timers.set(timer, Math.min(Date.now() + outageDelayMs(), failsAt));
  } else if (await expire(runner, { ...timer, name: EXPIRY + waitId })) await store.timers.set(timer, null);
}

/** Says whether the timer is done with. A run's owner ends its waits itself, so its timers come again later. */
async function expire(runner: Runner, { runId, name }: Timer): Promise<boolean> {
  const { store, executions } = runner;
  const record = await store.get(runId);
  if (record && hasEnded(record) && name === TELL_PARENT) await tellParent(runner, record, false);
  if (!record || hasEnded(record) || name === TELL_PARENT) return true;
  if (record.status !== "waiting") return false;
  const id = name.slice(EXPIRY.length);
  if (!record.result!.waiting.some((wait) => wait.id === id)) return true;
  // A run that has its own tools or key waits on, for a process that has them.
  const to = record.background || await executions.canCarry(record) ? "pending" : undefined;
  const change = { version: record.version, to } as const;
  let outcome = await store.update(runId, { ...change, command: { type: "expiry", id } });
  if (outcome === "repeated") outcome = await store.update(runId, change);
  return outcome !== "stale";
}
