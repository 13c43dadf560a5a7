import { sleep } from "../../core/util/time.ts";
import type { Runner } from "../driver/runner.ts";
import { fireTimers } from "./due_timers.ts";
import type { Submit } from "./schedules.ts";

/** What a worker does beside its runs. It resolves to the milliseconds until it is due again. */
export type Chore = () => Promise<number>;

/** The clock may jump, as where a machine sleeps. */
const LONGEST_SLEEP_MS = 30_000;
const RETRY_MS = 1000;

/** `submit` queues the runs that schedules start. */
export async function choresOf(runner: Runner, submit: Submit, stopped: AbortSignal): Promise<Chore[]> {
  const { schedules = [], retentionMs } = runner.team.settings;
  const chores: Chore[] = [() => fireTimers(runner)];
  const since = Date.now();
  for (const schedule of schedules) {
    const { fireIfDue } = await import("./schedules.ts");
    chores.push(async () => await fireIfDue(runner, schedule, submit, Date.now(), since) - Date.now());
  }
  if (retentionMs !== undefined) {
    const { pruneIfDue } = await import("./retention.ts");
    chores.push(() => pruneIfDue(runner.store, retentionMs, stopped));
  }
  return chores;
}

/** Does a chore each time that it is due, and when asked, but never twice at once. */
export class Routine {
  readonly #chore: Chore;
  readonly #signal: AbortSignal;
  readonly #onError: (error: unknown) => void;
  #last: Promise<unknown> = Promise.resolve();

  constructor(chore: Chore, signal: AbortSignal, onError: (error: unknown) => void) {
    this.#chore = chore;
    this.#signal = signal;
    this.#onError = onError;
  }

  /** Resolves once the signal has aborted. */
  async repeat(): Promise<void> {
    while (!this.#signal.aborted) await sleep(Math.min(await this.#once(), LONGEST_SLEEP_MS), this.#signal);
  }

  /** Does all that is due now. */
  async catchUp(): Promise<void> {
    while (!this.#signal.aborted && await this.#once() <= 0);
  }

  #once(): Promise<number> {
    return this.#last = this.#last.then(this.#chore).catch((error) => {
      this.#onError(error);
      return RETRY_MS;
    });
  }
}
