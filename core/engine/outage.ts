// The runs that one outage has met each wait on a timer. When one is due, a worker lets that run try only if the model
// has answered since, or no other run has tried for a while. Otherwise it moves the timer, and leaves the run asleep.

import type { Store } from "../contracts/store.ts";
import { SharedValue } from "./shared_value.ts";

/** What all processes know of a model that has had an outage, in epoch milliseconds. */
interface Health {
  readonly triedAt?: number;
  readonly answeredAt?: number;
}

const PROBE_MS = 8000;
const KEPT_MS = 86_400_000;

export class Outage {
  readonly #health: SharedValue<Health>;

  constructor(store: Store, model: string) {
    this.#health = new SharedValue(store, `outage:${model}`, KEPT_MS);
  }

  /** Whether a run that has waited since `since` may try now. */
  async mayTry(since: number): Promise<boolean> {
    const now = Date.now();
    const isBack = ({ answeredAt = 0 }: Health = {}): boolean => answeredAt >= since;
    const isDue = ({ triedAt = 0 }: Health = {}): boolean => now - triedAt >= PROBE_MS;
    const before = await this.#health.update((health) =>
      !isBack(health) && isDue(health) ? { ...health, triedAt: now } : health
    );
    return isBack(before) || isDue(before);
  }

  /** A run that had waited has got a reply. */
  async end(): Promise<void> {
    await this.#health.update(() => ({ answeredAt: Date.now() }));
  }
}

/** How long to sleep after so many tries. Two of the longest, for the probe and for the rest, must be under 30 s. */
export function outageDelayMs(tries = Infinity): number {
  return Math.round(Math.min(2000 * 2 ** tries, PROBE_MS) * (1 + Math.random() / 2));
}
