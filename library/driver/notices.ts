import type { Plugin } from "../../core/contracts/plugin.ts";
import type { Store, Timer } from "../../core/contracts/store.ts";
import { messageOf } from "../../core/data/errors.ts";
import { hasEnded } from "../../core/data/result.ts";
import type { Team } from "../../core/team/team.ts";
import { sleep } from "../../core/util/time.ts";
import { resultSoFar } from "./result_so_far.ts";
import { NOTICE_DELAY_MS } from "./timers.ts";

const FIRST_BACKOFF_MS = 1000;
const LONGEST_BACKOFF_MS = 600_000;
/** How long a close, or the end of a drain, waits for the notices that are under way. */
const GRACE_MS = 5000;

/** Calls the plugins' `onWaiting` until it has worked. A timer in the store stands for each notice until then. */
export class Notices {
  readonly #team: Team;
  readonly #store: Store;
  readonly #closing: AbortSignal;
  readonly #sending = new Map<string, Promise<void>>();

  constructor(team: Team, store: Store, closing: AbortSignal) {
    this.#team = team;
    this.#store = store;
    this.#closing = closing;
  }

  send(timer: Omit<Timer, "at">): void {
    const key = JSON.stringify([timer.runId, timer.name]);
    if (this.#sending.has(key)) return;
    // Where the store fails, the timer is still there for a worker.
    this.#sending.set(key, this.#send(timer).catch(() => {}).finally(() => this.#sending.delete(key)));
  }

  /** Gives the notices that are under way a moment to finish. */
  async settle(mostMs = GRACE_MS): Promise<void> {
    if (!this.#sending.size) return;
    const over = new AbortController();
    await Promise.race([Promise.all(this.#sending.values()), sleep(Math.min(mostMs, GRACE_MS), over.signal)]);
    over.abort();
  }

  async #send(timer: Omit<Timer, "at">): Promise<void> {
    const untold = new Set(this.#team.plugins.filter(({ onWaiting }) => onWaiting));
    for (let failures = timer.attempts; !await this.#attempt(timer.runId, untold); failures++) {
      const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** failures, LONGEST_BACKOFF_MS);
      await this.#store.timers.set(timer, Date.now() + backoffMs + NOTICE_DELAY_MS);
      await sleep(backoffMs, this.#closing, { unref: true });
      if (this.#closing.aborted) return;
    }
    await this.#store.timers.set(timer, null);
  }

  /** Says whether nothing is left to tell. */
  async #attempt(runId: string, untold: Set<Plugin>): Promise<boolean> {
    const record = await this.#store.get(runId);
    if (!record || hasEnded(record)) return true;
    const result = record.status === "waiting" ? record.result! : await resultSoFar(this.#store, record);
    if (!result.waiting.length) return true;
    const run = { ...result, name: record.name, userId: record.userId, labels: record.labels ?? {} };
    await Promise.all(Array.from(untold, async (plugin) => {
      try {
        await plugin.onWaiting!(run);
        untold.delete(plugin);
      } catch (error) {
        this.#team.warn(
          `The onWaiting of the plugin "${plugin.name}" failed, and will be called again: ${
            messageOf(error)
          }`,
        );
      }
    }));
    return !untold.size;
  }
}
