import { IS_WORKERD } from "./runtime.ts";
import { LONGEST_DELAY_MS } from "./time.ts";

// Each step sets several time limits, and almost none is reached. A timer for each would cost a twentieth of the
// step, so they share one, which is set for the earliest and is left to run out when that is called off.
const pending = new Set<Timeout>();
let timer: NodeJS.Timeout | undefined;
let timerAt = Infinity;
/** A test's fake timers may come and go, and a timer that they made would then never fire. */
let timerSource: unknown;

/** Calls a function after a delay of any length, unless it is cancelled first. */
export class Timeout {
  readonly at: number;
  readonly callback: () => void;
  /** Where requests cannot share a timer. */
  #ownTimer: NodeJS.Timeout | undefined;

  constructor(delayMs: number, callback: () => void) {
    this.at = performance.now() + delayMs;
    this.callback = callback;
    if (IS_WORKERD) this.#ownTimer = setTimeout(callback, Math.min(delayMs, LONGEST_DELAY_MS));
    else this.#share();
  }

  cancel(): void {
    if (this.#ownTimer) clearTimeout(this.#ownTimer);
    else if (pending.delete(this) && !pending.size) timer?.unref();
  }

  #share(): void {
    pending.add(this);
    if (timerSource !== setTimeout) setTimer(0);
    else if (this.at < timerAt || !timer) setTimer(this.at);
    else if (pending.size === 1) timer.ref();
  }
}

function setTimer(at: number): void {
  clearTimeout(timer);
  timerAt = at;
  timerSource = setTimeout;
  timer = setTimeout(fireThoseDue, Math.min(Math.max(at - performance.now(), 1), LONGEST_DELAY_MS));
}

function fireThoseDue(): void {
  const now = performance.now();
  [timer, timerAt] = [undefined, Infinity];
  for (const timeout of pending) {
    if (timeout.at <= now && pending.delete(timeout)) timeout.callback();
    else if (timeout.at < timerAt) setTimer(timeout.at);
  }
}
