import type { Coordinator, Store } from "../../core/contracts/store.ts";
import { Notifier } from "../../core/util/notifier.ts";

const POLL_MS = 500;
const MOST_AT_A_POLL = 10_000;

/** A coordinator for any store. Workers ask it twice a second for the runs that are due, and there are no hints. */
export function polling(store: Pick<Store, "list">): Coordinator {
  return new Poller(store).coordinator;
}

/** Gives workers the runs that they find due, oldest first, and those that this process announces. */
export class Poller {
  readonly coordinator: Coordinator = {
    work: (...args) => this.#work(...args),
    watch: () => () => {},
    newOwner: () => crypto.randomUUID(),
    keep: () => {},
    drop: () => {},
  };
  readonly #store: Pick<Store, "list">;
  readonly #workers = new Set<(runId: string) => void>();

  constructor(store: Pick<Store, "list">) {
    this.#store = store;
  }

  announce(runId: string): void {
    for (const tell of this.#workers) tell(runId);
  }

  async #work(
    handle: (runId: string) => Promise<void>,
    concurrency: number,
    signal: AbortSignal,
    onError: (error: unknown) => void = () => {},
  ): Promise<void> {
    const notifier = new Notifier();
    const due = new Set<string>();
    const working = new Map<string, Promise<void>>();
    let polledAt = 0;

    function tell(runId: string): void {
      due.add(runId);
      notifier.notify();
    }

    this.#workers.add(tell);
    signal.addEventListener("abort", notifier.notify);
    while (!signal.aborted) {
      if (working.size < concurrency && Date.now() - polledAt >= POLL_MS) {
        const found = await this.#store.list({ due: true, limit: MOST_AT_A_POLL }).catch(onError);
        for (const { id } of found ?? []) due.add(id);
        polledAt = Date.now();
      }
      for (const runId of due) {
        if (working.size >= concurrency || signal.aborted) break;
        if (working.has(runId)) continue;
        due.delete(runId);
        // A run that could not be taken is still due, so a later poll finds it.
        const job = handle(runId).catch(onError).then(() => {
          working.delete(runId);
          notifier.notify();
        });
        working.set(runId, job);
      }
      await notifier.sleep(POLL_MS);
    }
    this.#workers.delete(tell);
    await Promise.all(working.values());
  }
}
