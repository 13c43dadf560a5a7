export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Sets `Date` to another time, from which it goes on running. `setTimeout` is left as it is. */
export function fakeClock(start: number | string) {
  const real = Date;
  let offset = 0;
  const now = () => real.now() + offset;
  const set = (time: number | string) => void (offset = new real(time).getTime() - real.now());
  set(start);
  globalThis.Date = new Proxy(real, {
    construct: (_real, args) => Reflect.construct(real, args.length ? args : [now()]),
    get: (_real, key) => key === "now" ? now : Reflect.get(real, key),
  });
  return { set, [Symbol.dispose]: () => void (globalThis.Date = real) };
}

/** Does some work as if it were `ms` ago, so that its timers are due by every clock, PostgreSQL's included. */
export async function ago<T>(ms: number, work: () => Promise<T>): Promise<T> {
  using _clock = fakeClock(Date.now() - ms);
  return await work();
}
