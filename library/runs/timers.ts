import type { AppendOptions } from "../../core/contracts/store.ts";
import type { RunResult, Wait } from "../../core/data/result.ts";
import type { Execution } from "../../core/engine/execution.ts";

/** What a timer's name starts with. An expiry's goes on with the id of its wait. */
export const EXPIRY = "expiry:";
export const NOTICE = "notice:";

/** The process that pauses a run tells of it at once. Only where that one dies does a worker, this much later. */
export const NOTICE_DELAY_MS = 5000;

type Timers = NonNullable<AppendOptions["timers"]>;

/** The timers for the waits that are new since the run last paused. */
export function timersFor({ journal, store, team }: Execution, { waiting }: RunResult): Timers {
  const before = journal.summary.result;
  const known = new Set(before?.status === "waiting" ? before.waiting.map(({ id }) => id) : []);
  const added = waiting.filter(({ id }) => !known.has(id));
  const timers = expiriesOf(added);
  if (added.length && team.plugins.some(({ onWaiting }) => onWaiting)) {
    timers.push({ name: NOTICE + (journal.entries.length + 1), at: Date.now() + NOTICE_DELAY_MS });
  }
  if (timers.length && !store.timers) {
    team.warn(
      `The store ${store.location} has no timers, so a wait expires only on a resume, and a crash can lose an onWaiting.`,
    );
  }
  return timers;
}

export function expiriesOf(waits: readonly Wait[]): Timers[number][] {
  return waits.flatMap(({ id, expiresAt }) =>
    expiresAt ? [{ name: EXPIRY + id, at: Date.parse(expiresAt) }] : []
  );
}
