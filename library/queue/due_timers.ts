import type { Timer, Timers } from "../../core/contracts/store.ts";
import { sleep } from "../../core/util/time.ts";
import type { Runner } from "../runs/runner.ts";
import { hasEnded } from "../runs/status.ts";
import { EXPIRY, NOTICE_DELAY_MS } from "../runs/timers.ts";

const POLL_MS = 500;
const MOST_AT_A_POLL = 100;

/** Fires the store's timers as they fall due, until `signal` aborts. `announce` hears of each run that is then due. */
export async function fireTimers(
  runner: Runner,
  announce: (runId: string) => void,
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<void> {
  const { timers } = runner.store;
  while (timers && !signal.aborted) {
    let due: Timer[] = [];
    try {
      due = await timers.take(MOST_AT_A_POLL, NOTICE_DELAY_MS);
      for (const timer of due) {
        if (!timer.name.startsWith(EXPIRY)) runner.notices.send(timer);
        else if (await expire(runner, timers, timer)) announce(timer.runId);
      }
    } catch (error) {
      onError(error);
    }
    await sleep(due.length < MOST_AT_A_POLL ? POLL_MS : 0, signal);
  }
}

/** Says whether it has made the run due. A run's owner ends its waits itself, so its timers are only looked at again later. */
async function expire({ store }: Runner, timers: Timers, timer: Timer): Promise<boolean> {
  const { runId, name } = timer;
  const record = await store.get(runId);
  if (record && record.status !== "waiting" && !hasEnded(record)) return false;
  const id = name.slice(EXPIRY.length);
  const isOpen = record?.status === "waiting" && record.result!.waiting.some((wait) => wait.id === id);
  // Where an answer got in first, and its sender died, any other letter has a worker take the run.
  if (isOpen && !await store.post(runId, { type: "expiry", id }, true)) {
    await store.post(runId, { type: "expiry", id: crypto.randomUUID() }, true);
  }
  await timers.set(timer, null);
  return isOpen;
}
