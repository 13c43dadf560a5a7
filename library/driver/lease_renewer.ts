import type { Lease, Store } from "../../core/contracts/store.ts";

const BEATS_PER_LEASE = 6;
/** A thread that is blocked for longer is taken to be stuck, and loses its runs. */
const MAX_BLOCKED_MS = 10 * 60_000;

/** A run that this process owns, as far as its lease goes. */
export interface Leased {
  readonly lease: Lease;
  /** Whether a worker would take it over once its lease expired. */
  readonly background: boolean;
  readonly commandsRead: number;
  /** Called when the store has more commands than it has read. */
  readCommands(): unknown;
  /** Called when another process has taken it over. */
  lose(): void;
}

/**
 * The runs that this process owns. One heartbeat renews all their leases, and brings word of their commands.
 * While this thread is blocked, the store's lease keeper renews them from another.
 */
export class LeaseRenewer<Held extends Leased> {
  readonly #held = new Map<string, Held>();
  readonly #store: Store;
  readonly #leaseMs: number;
  #timer: ReturnType<typeof setInterval> | undefined;
  #beating = false;
  #keeping = false;

  constructor(store: Store, leaseMs: number) {
    this.#store = store;
    this.#leaseMs = leaseMs;
  }

  get(runId: string): Held | undefined {
    return this.#held.get(runId);
  }

  list(): Held[] {
    return [...this.#held.values()];
  }

  add(run: Held): void {
    this.#held.set(run.lease.runId, run);
    this.#timer ??= setInterval(() => this.#beat(), this.#leaseMs / BEATS_PER_LEASE);
    if (this.#keeping) this.#keep(run);
    else if (run.background) this.expectBlocking();
  }

  remove(run: Held): void {
    if (this.#keeping) this.#store.coordinator.drop(run.lease);
    if (this.#held.get(run.lease.runId) === run) this.#held.delete(run.lease.runId);
    if (this.#held.size) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  /** Hands every lease to the keeper from here on. That starts a thread, which a short run should not pay for. */
  expectBlocking(): void {
    if (this.#keeping) return;
    this.#keeping = true;
    for (const run of this.#held.values()) this.#keep(run);
  }

  #keep({ lease }: Held): void {
    this.#store.coordinator.keep(lease, this.#leaseMs, MAX_BLOCKED_MS);
  }

  async #beat(): Promise<void> {
    this.expectBlocking();
    if (this.#beating) return;
    this.#beating = true;
    const runs = this.list();
    const leases = runs.map(({ lease }) => lease);
    // Where the store is away, the next write says so, or else the next beat gets through.
    const commands = await this.#store.renew(leases, this.#leaseMs).catch(() => undefined);
    this.#beating = false;
    if (!commands) return;
    for (const run of runs) {
      // It may have paused meanwhile, and been taken up again under another lease.
      if (this.#held.get(run.lease.runId) !== run) continue;
      const count = commands.get(run.lease.runId);
      if (count === undefined) run.lose();
      else if (count > run.commandsRead) run.readCommands();
    }
  }
}
