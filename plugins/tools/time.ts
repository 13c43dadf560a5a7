export interface TimeOptions {
  readonly format?: string;
  readonly timezone?: string;
  readonly utc_offset?: number;
}

const DAY_MS = 86_400_000;
const NAMED_FORMATS: ReadonlyMap<string, string> = new Map([
  ["iso", "%FT%T%:z"],
  ["iso8601", "%FT%T%:z"],
  ["unix", "%s"],
]);
const SHORTHANDS: Readonly<Record<string, string>> = {
  F: "%Y-%m-%d",
  T: "%H:%M:%S",
  R: "%H:%M",
  D: "%m/%d/%y",
  x: "%m/%d/%y",
  X: "%H:%M:%S",
  r: "%I:%M:%S %p",
  c: "%a %b %e %T %Y",
  h: "%b",
};

/** Writes an instant in a time zone or at an offset, in English, by a strftime format. */
export function formatTime(instant: Date, { format, timezone, utc_offset }: TimeOptions): string {
  const pattern = NAMED_FORMATS.get((format || "iso").toLowerCase().replace(/[\s_-]/g, "")) ??
    format!;
  if (!pattern.includes("%")) {
    throw new Error(
      `The format "${format}" has no directives. Use iso, unix, or strftime's, as in %Y-%m-%d.`,
    );
  }
  const minutes = timezone ? zoneOffset(instant, timezone) : Math.round((utc_offset ?? 0) * 60);
  const fields = fieldsOf(instant, minutes, timezone);
  const expand = (text: string): string =>
    text.replace(
      /%(-?)(:z|.?)/gs,
      (directive, unpadded: string, code: string) => {
        if (code in SHORTHANDS) return expand(SHORTHANDS[code]);
        if (code in fields) {
          return unpadded ? fields[code].replace(/^[0 ]+(?=\d)/, "") : fields[code];
        }
        const known = Object.keys({ ...fields, ...SHORTHANDS }).map((code) => `%${code}`).join(" ");
        throw new Error(`"${directive}" is not a directive. Use any of ${known}`);
      },
    );
  return expand(pattern);
}

function zoneOffset(instant: Date, timeZone: string): number {
  const [, sign, hours = 0, minutes = 0] =
    /([+-])(\d+):(\d+)/.exec(zoneName(instant, timeZone, "longOffset")) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

function zoneName(instant: Date, timeZone: string, timeZoneName: "short" | "longOffset"): string {
  try {
    const parts = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName })
      .formatToParts(instant);
    return parts.find((part) => part.type === "timeZoneName")!.value;
  } catch (cause) {
    throw new Error(
      `Unknown time zone "${timeZone}". Give a name such as Europe/Paris, or a utc_offset.`,
      { cause },
    );
  }
}

function fieldsOf(instant: Date, minutes: number, timezone: string | undefined): Record<string, string> {
  // Shifted, so that its UTC fields read as the local ones.
  const local = new Date(instant.getTime() + minutes * 60_000);
  const [Y, m, d, H, M, S, ms] = local.toISOString().split(/\D/);
  const named = (options: Intl.DateTimeFormatOptions): string =>
    local.toLocaleString("en-US", { ...options, timeZone: "UTC" });
  const [A, B] = [named({ weekday: "long" }), named({ month: "long" })];
  const offset = `${minutes < 0 ? "-" : "+"}${pad(Math.abs(minutes) / 60)}:${pad(Math.abs(minutes) % 60)}`;
  const weekday = local.getUTCDay();
  const isoWeekday = weekday || 7;
  // An ISO week belongs to the year that its Thursday is in.
  const thursday = new Date(local.getTime() + (4 - isoWeekday) * DAY_MS);
  // deno-fmt-ignore
  return {
    Y, y: Y.slice(2), m, B, b: B.slice(0, 3), d, e: d.replace(/^0/, " "), j: pad(dayOfYear(local) + 1, 3),
    A, a: A.slice(0, 3), u: String(isoWeekday), w: String(weekday),
    G: String(thursday.getUTCFullYear()), V: pad(dayOfYear(thursday) / 7 + 1),
    U: pad((dayOfYear(local) + 7 - weekday) / 7), W: pad((dayOfYear(local) + 8 - isoWeekday) / 7),
    H, I: pad(Number(H) % 12 || 12), p: Number(H) < 12 ? "AM" : "PM", M, S, f: `${ms}000`,
    s: pad(instant.getTime() / 1000), z: offset.replace(":", ""), ":z": offset,
    Z: timezone ? zoneName(instant, timezone, "short") : `UTC${minutes ? offset : ""}`,
    n: "\n", t: "\t", "%": "%",
  };
}

/** Counted from 0. */
function dayOfYear(date: Date): number {
  return Math.floor((date.getTime() - Date.UTC(date.getUTCFullYear(), 0)) / DAY_MS);
}

function pad(value: number, width = 2): string {
  return String(Math.floor(value)).padStart(width, "0");
}
