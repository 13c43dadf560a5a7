import { LONGEST_DELAY_MS } from "./time.ts";

/** Wakes one sleeper. A notification that comes while nobody sleeps ends the next sleep at once. */
export class Notifier {
  #notified = false;
  #wake: (() => void) | undefined;

  readonly notify = (): void => {
    this.#notified = true;
    this.#wake?.();
  };

  async sleep(ms: number, { unref = false } = {}): Promise<void> {
    if (!this.#notified) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = ms === Infinity ? undefined : setTimeout(resolve, Math.min(ms, LONGEST_DELAY_MS));
      if (unref) timer?.unref();
      this.#wake = resolve;
      await promise;
      clearTimeout(timer);
    }
    this.#notified = false;
  }
}
