// Time that passes only when everything is waiting for it. Troupe keeps hold of `setTimeout` as it loads, so this
// file is imported first.
import { syncBuiltinESMExports } from "node:module";
import FakeTimers from "@sinonjs/fake-timers";

const { setImmediate: realImmediate, setTimeout: realTimeout } = globalThis;
const DAY_MS = 86_400_000;

const clock = FakeTimers.install({
  now: Date.UTC(2030, 0),
  toFake: ["setTimeout", "setInterval", "setImmediate", "Date", "performance"]
    .concat("clearTimeout", "clearInterval", "clearImmediate"),
});
syncBuiltinESMExports();

// The runtime compiles on another thread, and how long that takes would change the order of what follows.
WebAssembly.instantiate = ((source, imports) => {
  const module = source instanceof WebAssembly.Module ? source : new WebAssembly.Module(source);
  const instance = new WebAssembly.Instance(module, imports);
  return Promise.resolve(module === source ? instance : { module, instance });
}) as typeof WebAssembly.instantiate;

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Fires what the last history left behind, and starts a new day. */
export function nextDay() {
  clock.jump(DAY_MS - clock.now % DAY_MS);
}

/**
 * Fires timers in order until `work` settles, and resolves to false where it has not within `limitMs`.
 * With `patient`, real time passes between timers, in which modules can load.
 */
export async function drive(work: Promise<unknown>, limitMs: number, patient = false) {
  let outcome: boolean | undefined;
  const limit = setTimeout(() => outcome ??= false, limitMs);
  const done = work.finally(() => outcome ??= true);
  done.catch(() => {});
  for (;;) {
    await new Promise((resolve) => patient ? realTimeout(resolve, 20) : realImmediate(resolve));
    if (outcome !== undefined) break;
    clock.next();
  }
  clearTimeout(limit);
  if (outcome) await done;
  return outcome;
}
