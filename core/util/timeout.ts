import { LONGEST_DELAY_MS } from "./time.ts";

// Each step sets several time limits, and almost none is reached. A timer for each would cost a twentieth of the
// step, so they share one, which is set for the earliest and is left to run out when that is called off.
const pending = new Set<Timeout>();
let timer: NodeJS.Timeout | undefined;
let timerAt = Infinity;

/** Calls a function after a delay of any length, unless it is cancelled first. */
export class Timeout {
  readonly at: number;
  readonly notify: () => void;

  constructor(delayMs: number, notify: () => void) {
    this.at = performance.now() + delayMs;
    this.notify = notify;
    pending.add(this);
    if (this.at < timerAt || !timer) setTimer(this.at);
    else timer.ref();
  }

  cancel(): void {
    if (pending.delete(this) && !pending.size) timer?.unref();
  }
}

function setTimer(at: number): void {
  clearTimeout(timer);
  timerAt = at;
  timer = setTimeout(ringThoseDue, Math.min(Math.max(at - performance.now(), 1), LONGEST_DELAY_MS));
}

function ringThoseDue(): void {
  const now = performance.now();
  [timer, timerAt] = [undefined, Infinity];
  for (const alarm of pending) {
    if (alarm.at <= now && pending.delete(alarm)) alarm.notify();
    else if (alarm.at < timerAt) setTimer(alarm.at);
  }
}
