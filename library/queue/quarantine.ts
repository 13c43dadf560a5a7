/** Lets jobs run together, except that a suspect has the worker to itself. Jobs start in the order they came. */
export class Quarantine {
  readonly #admitted = new Set<Promise<unknown>>();
  #lastSuspect: Promise<unknown> = Promise.resolve();

  admit(suspect: boolean, job: () => Promise<void>): Promise<void> {
    const done = (suspect ? Promise.all(this.#admitted) : this.#lastSuspect).then(job);
    const left: Promise<unknown> = done.catch(() => {}).then(() => this.#admitted.delete(left));
    this.#admitted.add(left);
    if (suspect) this.#lastSuspect = left;
    return done;
  }
}
