/** A longer delay overflows, and its timer fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

export type Timer = ReturnType<typeof setTimeout>;

export function after(delayMs: number, act: () => void): Timer {
  return setTimeout(act, Math.min(Math.ceil(delayMs), LONGEST_DELAY_MS));
}

export function sleep(delayMs: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal.reason);
    };
    const timer = after(delayMs, () => {
      signal.removeEventListener("abort", abort);
      resolve();
    });
    signal.addEventListener("abort", abort, { once: true });
  });
}
