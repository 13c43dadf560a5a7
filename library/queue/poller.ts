import type { RunQueue, Store } from "../../core/contracts/store.ts";
import { Notifier } from "../../core/util/notifier.ts";

const POLL_MS = 500;
const MOST_AT_A_POLL = 10_000;

/** The queue of a store that has none: the runs that this process announces, and those that it finds due. */
export class Poller implements RunQueue {
  readonly #store: Store;
  readonly #due = new Set<string>();
  readonly #notifiers = new Set<Notifier>();

  constructor(store: Store) {
    this.#store = store;
  }

  announce(runId: string): void {
    if (this.#notifiers.size) this.#due.add(runId);
    for (const notifier of this.#notifiers) notifier.notify();
  }

  async work(
    handle: (runId: string) => Promise<void>,
    concurrency: number,
    signal: AbortSignal,
    onError: (error: unknown) => void = () => {},
  ): Promise<void> {
    const notifier = new Notifier();
    const working = new Map<string, Promise<void>>();
    let polledAt = 0;
    this.#notifiers.add(notifier);
    signal.addEventListener("abort", notifier.notify);
    while (!signal.aborted) {
      if (working.size < concurrency && Date.now() - polledAt >= POLL_MS) {
        await this.#poll().catch(onError);
        polledAt = Date.now();
      }
      for (const runId of this.#due) {
        if (working.size >= concurrency || signal.aborted) break;
        if (working.has(runId)) continue;
        this.#due.delete(runId);
        // A run that could not be taken is still due, so a later poll finds it.
        const job = handle(runId).catch(onError).then(() => {
          working.delete(runId);
          notifier.notify();
        });
        working.set(runId, job);
      }
      await notifier.sleep(POLL_MS);
    }
    this.#notifiers.delete(notifier);
    await Promise.all(working.values());
  }

  async #poll(): Promise<void> {
    const found = await this.#store.list({ due: true, limit: MOST_AT_A_POLL });
    for (const { id } of found) this.#due.add(id);
  }
}
