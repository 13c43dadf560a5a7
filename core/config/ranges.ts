import { LONGEST_DELAY_MS } from "../util/time.ts";
import { END } from "../team/defaults.ts";

/** The numbers that a key takes, both ends included. */
export interface Range {
  readonly min: number;
  readonly max?: number;
  /** Without it, only whole numbers fit. */
  readonly fractions?: boolean;
}

/** The config's schema and the checks of teams built in code both read this table. */
export const RANGES = {
  count: { min: 1 },
  countOrZero: { min: 0 },
  iterations: { min: 1, max: 10_000 },
  handoffDepth: { min: 0, max: 1000 },
  planning: { min: 1, max: 100 },
  milliseconds: { min: 1, max: LONGEST_DELAY_MS },
  priority: { min: -1_000_000_000, max: 1_000_000_000 },
  dollars: { min: 0, fractions: true },
  temperature: { min: 0, max: 2, fractions: true },
  topP: { min: 0, max: 1, fractions: true },
  maxTokens: { min: 1, max: 1_000_000 },
} as const;

export function inRange(value: unknown, { min, max = Infinity, fractions }: Range): boolean {
  const isNumber = fractions ? Number.isFinite(value) : Number.isSafeInteger(value);
  return isNumber && min <= (value as number) && (value as number) <= max;
}

export function describeRange({ min, max, fractions }: Range): string {
  const kind = fractions ? "a number" : "a whole number";
  return max === undefined ? `${kind} of ${min} or more` : `${kind} from ${min} to ${max}`;
}

/** What is wrong with the name of an agent, a workflow or a step, if anything. */
export function nameMistake(name: unknown): string | undefined {
  if (name === END || name === "__proto__") return `The name "${name}" is reserved. Choose another.`;
  if (typeof name === "string" && /^[\w-]+$/.test(name)) return undefined;
  return `${JSON.stringify(name)} is not a valid name. Use only letters, digits, "-" and "_".`;
}
