/** A length of time: text such as `500ms`, `90s`, `15m`, `48h` or `3d`, or in code a number of milliseconds. */
export type Duration = string | number;

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const LONGEST_DAYS = 36_500;

/** The milliseconds in a duration. It throws where `duration` is none. */
export function parseDuration(duration: unknown): number {
  const [, amount, unit] = /^\s*(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*$/.exec(String(duration)) ?? [];
  const ms = typeof duration === "number" ? duration : Number(amount) * UNIT_MS[unit];
  if (ms >= 0 && ms <= LONGEST_DAYS * UNIT_MS.d) return Math.round(ms);
  throw new RangeError(
    `Expected a duration such as 500ms, 90s, 15m, 48h or 3d, of at most ${LONGEST_DAYS}d, ` +
      `but found ${JSON.stringify(duration)}.`,
  );
}

/** The time at which a duration that starts now ends, in ISO 8601. */
export function timeAfter(duration: Duration | undefined): string | null {
  return duration === undefined ? null : new Date(Date.now() + parseDuration(duration)).toISOString();
}
