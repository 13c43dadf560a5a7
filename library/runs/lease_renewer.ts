import type { Store } from "../../core/contracts/store.ts";
import type { LeasedRun } from "./leased_run.ts";

const BEATS_PER_LEASE = 6;

/** The runs that this process owns. One heartbeat renews all their leases, and brings word of their letters. */
export class LeaseRenewer {
  readonly #held = new Map<string, LeasedRun>();
  readonly #store: Store;
  readonly #leaseMs: number;
  #timer: ReturnType<typeof setInterval> | undefined;
  #beating = false;

  constructor(store: Store, leaseMs: number) {
    this.#store = store;
    this.#leaseMs = leaseMs;
  }

  get(runId: string): LeasedRun | undefined {
    return this.#held.get(runId);
  }

  list(): LeasedRun[] {
    return [...this.#held.values()];
  }

  add(tenure: LeasedRun): void {
    this.#held.set(tenure.lease.runId, tenure);
    this.#timer ??= setInterval(() => this.#beat(), this.#leaseMs / BEATS_PER_LEASE);
  }

  remove(tenure: LeasedRun): void {
    if (this.#held.get(tenure.lease.runId) === tenure) this.#held.delete(tenure.lease.runId);
    if (this.#held.size) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  async #beat(): Promise<void> {
    if (this.#beating) return;
    this.#beating = true;
    const tenures = this.list();
    const leases = tenures.map(({ lease }) => lease);
    // Where the store is away, the next write says so, or else the next beat gets through.
    const letters = await this.#store.renew(leases, this.#leaseMs).catch(() => undefined);
    this.#beating = false;
    if (!letters) return;
    for (const tenure of tenures) {
      const count = letters.get(tenure.lease.runId);
      if (count === undefined) tenure.lose();
      else if (count > tenure.lettersRead) tenure.readLetters();
    }
  }
}
