/** Wakes one sleeper. A notify that comes while nobody sleeps ends the next sleep at once. */
export class Notifier {
  #rung = false;
  #wake: (() => void) | undefined;

  readonly notify = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  async sleep(ms: number): Promise<void> {
    if (!this.#rung) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(this.#wake = resolve, ms);
      await promise;
      clearTimeout(timer);
    }
    this.#rung = false;
  }
}
