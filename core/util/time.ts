import { IS_WORKERD } from "./runtime.ts";

/** The longest delay that a timer takes. A longer one would fire at once. */
export const LONGEST_DELAY_MS = 2 ** 31 - 1;

const LONGEST_TURN_MS = 100;
/** Every run shares one yield, which a test's fake timers must not hold up for good. */
const realSetTimeout = setTimeout;

let stampedAt = NaN;
let stamp = "";
let second = "";
let yieldedAt = Date.now();
let yielding: Promise<void> | undefined;

/** The time in ISO 8601. */
export function now(): string {
  return isoTime(Date.now());
}

/** For a time from 1970 on. Formatting a date costs more than a delta does, so each second is formatted once. */
export function isoTime(time: number): string {
  if (time === stampedAt) return stamp;
  const milliseconds = time % 1000;
  if (time - milliseconds !== stampedAt - stampedAt % 1000) {
    second = new Date(time).toISOString().slice(0, -4);
  }
  stampedAt = time;
  return stamp = `${second}${String(milliseconds).padStart(3, "0")}Z`;
}

/** Resolves after `ms`, or as soon as `signal` aborts. With `unref`, it does not keep the process alive. */
export function sleep(ms: number, signal?: AbortSignal, { unref = false } = {}): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.min(ms, LONGEST_DELAY_MS));
    if (unref) timer.unref();
    signal?.addEventListener("abort", wake);
  });
}

/** Now and then waits for a timer, as work that never meets the network would starve heartbeats and signals. */
export function yieldToEventLoop(): Promise<void> | undefined {
  if (IS_WORKERD || Math.abs(Date.now() - yieldedAt) < LONGEST_TURN_MS) return undefined;
  return yielding ??= new Promise((resolve) => realSetTimeout(resolve, 0)).then(() => {
    [yieldedAt, yielding] = [Date.now(), undefined];
  });
}
