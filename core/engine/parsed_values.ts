// A schema may draw a value at random, or change between two processes. What was recorded is then what counts.

import { isDeepStrictEqual } from "node:util";
import type { Secrets } from "../team/secrets.ts";
import { isRecord, type Json, type JsonObject } from "../util/json.ts";

/** A value as the journal would hold it, or nothing where it is not JSON. */
export function asRecorded(value: unknown, secrets: Secrets): Json | undefined {
  const json = toValue(value);
  return json === undefined ? undefined : secrets.redactJson(json);
}

/** What a schema has parsed just now, with the recorded values wherever they differ. A `Date` stays a `Date`. */
export function withRecorded(parsed: unknown, recorded: Json, secrets: Secrets): unknown {
  if (isDeepStrictEqual(asRecorded(parsed, secrets), recorded)) return parsed;
  if (parsed instanceof Date && typeof recorded === "string") return new Date(recorded);
  const memberAt = (key: string | number, value: Json): unknown =>
    withRecorded(Object(parsed)[key], value, secrets);
  if (Array.isArray(recorded)) return recorded.map((value, index) => memberAt(index, value));
  if (!isRecord(recorded)) return recorded;
  const members = Object.entries(recorded as JsonObject).map(([key, value]) => [key, memberAt(key, value)]);
  return { ...isRecord(parsed) && parsed, ...Object.fromEntries(members) };
}

/** Any value as JSON, as far as it can be. */
export function toValue(value: unknown): Json | undefined {
  try {
    return JSON.parse(JSON.stringify(value ?? null, plainly));
  } catch {
    return undefined;
  }
}

export function plainly(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  return value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] : value;
}
