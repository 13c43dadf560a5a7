import { Bell } from "../../core/bell.ts";
import type { RunQueue, Store } from "../../core/contracts/store.ts";

const POLL_MS = 500;
const MOST_AT_A_POLL = 10_000;

/** The queue of a store that has none: the runs that this process announces, and those that it finds due. */
export class Poller implements RunQueue {
  readonly #store: Store;
  readonly #due = new Set<string>();
  readonly #bells = new Set<Bell>();

  constructor(store: Store) {
    this.#store = store;
  }

  announce(runId: string): void {
    if (this.#bells.size) this.#due.add(runId);
    for (const bell of this.#bells) bell.ring();
  }

  async work(
    handle: (runId: string) => Promise<void>,
    concurrency: number,
    signal: AbortSignal,
  ): Promise<void> {
    const bell = new Bell();
    const working = new Set<Promise<void>>();
    let polledAt = 0;
    this.#bells.add(bell);
    signal.addEventListener("abort", bell.ring);
    while (!signal.aborted) {
      if (working.size < concurrency && Date.now() - polledAt >= POLL_MS) {
        await this.#poll();
        polledAt = Date.now();
      }
      for (const runId of this.#due) {
        if (working.size >= concurrency || signal.aborted) break;
        this.#due.delete(runId);
        // A run that could not be taken is still due, so a later poll finds it.
        const job: Promise<void> = handle(runId).catch(() => {}).then(() => {
          working.delete(job);
          bell.ring();
        });
        working.add(job);
      }
      await bell.sleep(POLL_MS);
    }
    this.#bells.delete(bell);
    await Promise.all(working);
  }

  async #poll(): Promise<void> {
    const found = await this.#store.list({ due: true, limit: MOST_AT_A_POLL }).catch(() => []);
    for (const { id } of found.reverse()) this.#due.add(id);
  }
}
