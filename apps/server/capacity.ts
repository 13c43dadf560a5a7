import type { Store } from "../../mod.ts";
import { HttpError } from "./errors.ts";

/** A recount rests this many times as long as it took, so that a flood of refusals cannot keep the store busy. */
const REST = 10;

/** Counts the runs that this server has started and that are still under way, wherever they are worked. */
export class Capacity {
  readonly #most: number;
  readonly #background = new Set<string>();
  #held = 0;
  #recounting: Promise<void> | undefined;
  #restUntil = 0;

  constructor(most: number) {
    this.#most = most;
  }

  /** Takes a place, or refuses. Each one that is taken must be given back. */
  async take(store: Store): Promise<void> {
    // Another process may end a background run, so only the store knows. It is asked once that matters.
    if (this.#isFull && performance.now() >= this.#restUntil) {
      await (this.#recounting ??= this.#recount(store).finally(() => this.#recounting = undefined));
    }
    if (this.#isFull) {
      const detail = `The server is at its cap on active runs, which is ${this.#most}. Try again shortly.`;
      throw new HttpError(429, "too_many_runs", detail, { headers: { "retry-after": "1" } });
    }
    this.#held++;
  }

  /** Gives a place back, or passes it to a run that goes on in the background. */
  giveBack(backgroundRunId?: string): void {
    this.#held--;
    if (backgroundRunId !== undefined) this.#background.add(backgroundRunId);
  }

  get #isFull(): boolean {
    return this.#held + this.#background.size >= this.#most;
  }

  async #recount(store: Store): Promise<void> {
    const startedAt = performance.now();
    for (const runId of [...this.#background]) {
      const status = (await store.get(runId))?.status;
      if (status !== "pending" && status !== "running") this.#background.delete(runId);
    }
    this.#restUntil = performance.now() + REST * (performance.now() - startedAt);
  }
}
