const FIRST_WAIT_MS = 1_000;
const LONGEST_WAIT_MS = 60_000;

/** Lets a failure stand for a while, so that a server that is down is not tried before each reply. */
export class Backoff {
  #error: unknown;
  #waitMs = 0;
  #until = 0;

  /** Throws the last failure while that stands. */
  throwIfWaiting(): void {
    if (Date.now() < this.#until) throw this.#error;
  }

  /** Each failure stands twice as long as the one before, and at least as long as it took. */
  watch(attempt: Promise<unknown>): void {
    const startedAt = Date.now();
    attempt.then(() => this.#waitMs = 0, (error) => {
      this.#error = error;
      this.#waitMs = Math.min(this.#waitMs * 2 || FIRST_WAIT_MS, LONGEST_WAIT_MS);
      this.#until = Date.now() + Math.max(this.#waitMs, Date.now() - startedAt);
    });
  }
}
