import type { ConcurrencyLimit, NewRun } from "../../core/contracts/store.ts";
import { tenantOf } from "../../core/data/tenant.ts";

/** What the limits go by. */
export type Counted = Pick<NewRun, "name" | "userId" | "labels">;

/** How many more runs the concurrency limits allow. A key stands for one user, name or value of a label. */
export class Room {
  /** By `per`. */
  readonly #most = new Map<string, number>();
  /** By key. */
  readonly #used = new Map<string, number>();

  constructor(limits: readonly ConcurrencyLimit[], atWork: readonly Counted[]) {
    for (const { per, max } of limits) this.#most.set(per, Math.min(max, this.#most.get(per) ?? max));
    for (const run of atWork) this.add(run);
  }

  /** It is Infinity for a key that no limit is about. */
  left(key: string): number {
    const [per] = key.split(" ", 1);
    return (this.#most.get(per) ?? Infinity) - (this.#used.get(key) ?? 0);
  }

  /** The key that has no room for the run, if one has none. */
  holdsBack(run: Counted): string | undefined {
    return this.#keysOf(run).find((key) => this.left(key) <= 0);
  }

  add(run: Counted): void {
    for (const key of this.#keysOf(run)) this.#used.set(key, (this.#used.get(key) ?? 0) + 1);
  }

  #keysOf(run: Counted): string[] {
    return Array.from(this.#most.keys(), (per) => `${per} ${JSON.stringify(valueOf(run, per))}`);
  }
}

function valueOf(run: Counted, per: string): unknown {
  if (per === "name") return run.name;
  if (per === "user") return [tenantOf(run), run.userId];
  return run.labels?.[per.slice("labels.".length)] ?? null;
}
