import { messageOf, StateValidationError } from "../data/errors.ts";

/** A value that JSON can hold. */
export type Json = string | number | boolean | null | readonly Json[] | JsonObject;

/** An object that JSON can hold. */
export interface JsonObject {
  /** Its members. */
  readonly [key: string]: Json;
}

/** Values by name that will be kept as JSON. Unlike `JsonObject`, it takes a value of an `interface` type. */
// deno-lint-ignore no-explicit-any -- only this index signature takes an interface
export type JsonInput = Readonly<Record<string, any>>;

/** What comes back from the record for a value of this type: a `Date`, for one, is text. */
export type AsJson<Value> = 0 extends 1 & Value ? Value
  : unknown extends Value ? Json
  : [Value] extends [Json] ? Value
  : Value extends { toJSON(): infer Written } ? AsJson<Written>
  : Value extends void ? null
  : Value extends bigint | ReadonlySet<unknown> | ReadonlyMap<unknown, unknown> ? never
  : Value extends readonly unknown[] ? { [Index in keyof Value]: AsJson<Value[Index]> }
  : Value extends object ? {
      [Key in keyof Value]: unknown extends Value[Key] ? AsJson<Value[Key]>
        : AsJson<Exclude<Value[Key], undefined>> | Extract<Value[Key], undefined>;
    }
  : Value;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether it is an object as a literal makes it, and no instance of a class. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** A frozen copy of `value` as a store would give it back, so that a live run and its replay see the same. */
export function toJson(value: unknown, what: string): Json {
  if (typeof value === "string" || typeof value === "boolean") return value;
  try {
    return deepFreeze(JSON.parse(JSON.stringify(value ?? null, refuseLoss)));
  } catch (cause) {
    throw new StateValidationError(`Cannot keep ${what}, as it is not JSON: ${messageOf(cause)}`, { cause });
  }
}

function refuseLoss(key: string, value: unknown): unknown {
  const lost = typeof value === "function" || typeof value === "symbol" || value instanceof Map ||
    value instanceof Set || (typeof value === "number" && !Number.isFinite(value));
  if (!lost) return value;
  const kind = typeof value === "number" ? value : `a ${Object(value).constructor.name}`;
  throw new TypeError(`${key ? `"${key}"` : "it"} is ${kind}`);
}

export function deepFreeze<T>(value: T): T {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  if (Array.isArray(value)) value.forEach(deepFreeze);
  else for (const key in value) deepFreeze(value[key]);
  return Object.freeze(value);
}

/** Parses JSON. A whole number that a double would round, such as a long order id, becomes text. */
export function parseKeepingDigits(json: string): unknown {
  return JSON.parse(json, hasLongDigits(json) ? keepDigits : undefined);
}

/** Every event of a stream is searched, and V8 searches nine times faster for this than for `\d{16}`. */
const LONG_DIGITS = new RegExp("\\d".repeat(16));

export function hasLongDigits(text: string): boolean {
  return LONG_DIGITS.test(text);
}

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const whole = typeof value === "number" && /^-?\d+$/.test(context?.source ?? "");
  return whole && !Number.isSafeInteger(value) ? context!.source : value;
}

/** The same text for any two equal values, whatever the order of their keys. */
export function sortedJson(value: unknown): string {
  return JSON.stringify(
    value,
    (_key, each) =>
      isRecord(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => a < b ? -1 : 1)) : each,
  );
}
