/** The longest delay that a timer takes. A longer one would fire at once. */
export const LONGEST_DELAY_MS = 2 ** 31 - 1;

const LONGEST_BREATH_MS = 100;

let stampedAt = 0;
let stamp = "";
let second = "";
let breathedAt = Date.now();
let breath: Promise<void> | undefined;

/** The time in ISO 8601. Formatting a date costs more than a delta does, so each second is formatted once. */
export function now(): string {
  const time = Date.now();
  if (time === stampedAt) return stamp;
  const milliseconds = time % 1000;
  if (time - milliseconds !== stampedAt - stampedAt % 1000) {
    second = new Date(time).toISOString().slice(0, -4);
  }
  stampedAt = time;
  return stamp = `${second}${String(milliseconds).padStart(3, "0")}Z`;
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.min(ms, LONGEST_DELAY_MS));
    signal?.addEventListener("abort", wake);
  });
}

/** Now and then waits for a timer, as work that never meets the network would starve heartbeats and signals. */
export function yieldToEventLoop(): Promise<void> | undefined {
  if (Date.now() - breathedAt < LONGEST_BREATH_MS) return undefined;
  return breath ??= sleep(0).then(() => {
    [breathedAt, breath] = [Date.now(), undefined];
  });
}
