import type { Drained, DrainOptions, Troupe } from "../../mod.ts";
import type { HandlerOptions } from "./options.ts";

const CONCURRENCY = 100;
/** The longest that a timer can wait. A worker is never hurried: closing its team does that. */
const NO_DEADLINE_MS = 2 ** 31 - 1;

/** The time for which one loaded team is served: until a reload or a shutdown, and then until its work has ended. */
export class TeamGeneration {
  readonly troupe: Troupe;
  readonly #ending = new AbortController();
  readonly #idle = Promise.withResolvers<void>();
  readonly #worker: Promise<void> | undefined;
  #busy = 0;

  constructor(troupe: Troupe, worker: HandlerOptions["worker"], onError: (error: unknown) => void) {
    this.troupe = troupe;
    if (worker === false) return;
    const concurrency = worker?.concurrency ?? CONCURRENCY;
    this.#worker = troupe.queue.work({ concurrency, signal: this.ending, graceMs: NO_DEADLINE_MS }).catch(
      onError,
    );
  }

  /** Aborts once it takes no more work. */
  get ending(): AbortSignal {
    return this.#ending.signal;
  }

  /** The team stays open until the drain has handed its runs back. */
  drain(options: Omit<DrainOptions, "signal">): Promise<Drained> {
    this.enter();
    return this.troupe.queue.drain({ ...options, signal: this.ending }).finally(() => this.leave());
  }

  enter(): void {
    this.#busy++;
  }

  leave(): void {
    if (--this.#busy === 0 && this.ending.aborted) this.#idle.resolve();
  }

  /** Hands its background runs back, lets the others end, and closes the team. */
  async end(): Promise<void> {
    this.#ending.abort();
    await Promise.all([this.#worker, this.#busy && this.#idle.promise]);
    await this.troupe.close();
  }
}
