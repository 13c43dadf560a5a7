import { InvalidArgumentError } from "commander";
import type { Labels } from "../../mod.ts";
import { jsonOrText } from "../json.ts";

const AGE = /^(\d+(?:\.\d+)?)([smhdw])$/;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-][\d:]+)?)?$/;
const UNIT_MS: Readonly<Record<string, number>> = {
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
  w: 604_800_000,
};

const DEBUG_CATEGORIES = ["state", "context", "requests"] as const;
export type DebugCategory = typeof DEBUG_CATEGORIES[number];

/** A flag that is more than optional text. */
export interface Flag {
  readonly help: string;
  readonly required?: boolean;
  /** Turns the text into the flag's value. `previous` is the value so far of a flag that is repeated. */
  parse?(text: string, previous: never): unknown;
}

/** The flags that every command takes. */
export interface CommonFlags {
  readonly config?: string;
  readonly store?: string;
  readonly model?: string;
  readonly json?: boolean;
  readonly color: boolean;
  readonly debug?: readonly DebugCategory[];
}

export const COMMON_FLAGS: Readonly<Record<string, string | Flag>> = {
  "-c, --config <file>": "The config (default: agents.yaml)",
  "--store <place>": "A SQLite file, a postgres:// URL or memory (default: .troupe/troupe.db)",
  "--model <model>": "Replace every agent's model",
  "--json": "Print JSON",
  "--no-color": "Print no colours",
  "--debug [categories]": {
    help: `Show stack traces, and ${DEBUG_CATEGORIES.join(", ")}`,
    parse: categories,
  },
};

/** A bare `--debug` means every category, and must not swallow an argument that follows it. */
export function spellOutDebug(argv: readonly string[]): string[] {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const isList = new RegExp(`^(${DEBUG_CATEGORIES.join("|")}|all)(,|$)`);
  return argv.map((word, index) =>
    word === "--debug" && index < end && !isList.test(argv[index + 1] ?? "") ? "--debug=all" : word
  );
}

/** A message that starts with a dash, such as a list, has a space where no flag can have one. */
export function shieldMessage(argv: readonly string[]): readonly string[] {
  const at = argv.findIndex((word, index) => /^-[^\s=]*\s/.test(word) && !argv[index - 1]?.startsWith("-"));
  return at < 0 || argv.includes("--") ? argv : [...argv.toSpliced(at, 1), "--", argv[at]];
}

function categories(text: string): readonly DebugCategory[] {
  const written = text.split(",").map((name) => name.trim()).filter(Boolean);
  const names = written.map(oneOf([...DEBUG_CATEGORIES, "all"]));
  return DEBUG_CATEGORIES.filter((category) => names.includes(category) || names.includes("all"));
}

/** Parses a flag that is one of some words. */
export function oneOf(choices: readonly string[]): (text: string) => string {
  return (text) => {
    if (choices.includes(text)) return text;
    throw new InvalidArgumentError(`Choose from ${choices.join(", ")}.`);
  };
}

/** Parses a flag that is a whole number in a range. */
export function wholeNumber(least = 1, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^-?\d+$/.test(text) ? Number(text) : NaN;
    if (value >= least && value <= most) return value;
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

/** Parses a flag that is a number above zero, such as an amount of dollars. */
export function positiveNumber(text: string): number {
  const value = Number(text);
  if (value > 0 && Number.isFinite(value)) return value;
  throw new InvalidArgumentError("Give a number above 0.");
}

/** Parses a flag that is an age such as `12h`, into milliseconds. */
export function ageInMs(text: string): number {
  const [, count, unit] = text.match(AGE) ?? [];
  if (unit) return Number(count) * UNIT_MS[unit];
  throw new InvalidArgumentError("Give a number and one of s, m, h, d and w, as in 30d.");
}

/** Parses a flag that is a date, a time or an age, into ISO 8601. A time with no zone is in UTC, as a date is. */
export function pointInTime(text: string): string {
  if (AGE.test(text)) return new Date(Math.max(0, Date.now() - ageInMs(text))).toISOString();
  const [, day, clock = "00:00", zone = "Z"] = text.match(ISO_TIME) ?? [];
  const time = new Date(`${day}T${clock}${zone}`);
  // Date would take February 30 for a day in March.
  if (day && time.toJSON() && new Date(day).toJSON().startsWith(day)) return time.toISOString();
  throw new InvalidArgumentError("Give a date such as 2030-01-31, a time in ISO 8601, or an age such as 7d.");
}

/** Parses a flag that may be given many times. */
export function repeated(text: string, previous: readonly string[] = []): string[] {
  return [...previous, text];
}

/** `--var K=V`, which arrives as `flags.var`. */
export const VAR_FLAG: Readonly<Record<string, Flag>> = {
  "--var <name=value>": {
    help: "Set a variable; the value is JSON where it parses",
    parse(text: string, previous: object | undefined): object {
      const [name, value] = splitPair(text);
      return { ...previous, [name]: jsonOrText(value) };
    },
  },
};

/** `--label K=V`, which arrives as `flags.label`. */
export function labelFlag(help = "Label the run, as in tenant=acme"): Readonly<Record<string, Flag>> {
  function parse(text: string, previous: Labels | undefined): Labels {
    const [name, value] = splitPair(text);
    return { ...previous, [name]: value };
  }
  return { "--label <name=value>": { help, parse } };
}

const LIMITS = [
  "max_steps",
  "max_depth",
  "cycle_detection",
  "tool_timeout_ms",
  "max_tool_output",
  "timeout_ms",
  "tokens",
  "cost_usd",
];

/** `--limit K=V`, which arrives as `flags.limit`, a `Limits`. The library checks the ranges. */
export const LIMIT_FLAG: Readonly<Record<string, Flag>> = {
  "--limit <name=value>": {
    help: "Set a limit, such as max_steps, tokens, cost_usd or timeout_ms",
    parse(text: string, previous: object | undefined): object {
      const [name, value] = splitPair(text);
      if (!LIMITS.includes(name)) throw new InvalidArgumentError(`The limits are ${LIMITS.join(", ")}.`);
      const key = name.replace(/_(.)/g, (_match, letter: string) => letter.toUpperCase());
      if (name !== "cycle_detection") {
        if (value.trim() && Number.isFinite(Number(value))) return { ...previous, [key]: Number(value) };
        throw new InvalidArgumentError(`Give ${name} a number.`);
      }
      if (value === "true" || value === "false") return { ...previous, [key]: value === "true" };
      throw new InvalidArgumentError(`Give ${name} true or false.`);
    },
  },
};

function splitPair(text: string): [string, string] {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Write it as name=value.");
  return [text.slice(0, at).trim(), text.slice(at + 1)];
}
