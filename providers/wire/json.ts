import { isRecord, parseKeepingDigits } from "../../core/util/json.ts";

export type Fields = Record<string, unknown>;

export function parseJson(text: string): unknown {
  try {
    return parseKeepingDigits(text);
  } catch {
    return undefined;
  }
}

/** A field that should be text. Some hosts send an id or a piece of the answer as a number, and arguments as an object. */
export function asText(value: unknown): string {
  if (typeof value === "string") return value;
  return value === undefined || value === null || value === false ? "" : JSON.stringify(value);
}

/** Whether a host's figure can be charged. Text would be joined to a total, and a negative figure would lower it. */
export function isAmount(value: unknown): value is number {
  return typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER;
}

/** Like `JSON.stringify`, but mends half an emoji, as cutting a text leaves one and the APIs refuse it. */
export function stringify(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(value, (_key, member) => typeof member === "string" ? member.toWellFormed() : member);
}

/** Adds lists to a body. A field of the same name adds to its list, and an empty list is left out. */
export function withLists(fields: Fields, lists: Record<string, readonly unknown[]>): Fields {
  const body = { ...fields };
  for (const [name, ours] of Object.entries(lists)) {
    const list = ours.concat(Array.isArray(fields[name]) ? fields[name] : []);
    body[name] = list.length ? list : undefined;
  }
  return body;
}

/** Lays the user's own keys over ours, merging objects so that `reasoning: {…}` adds to what is there. */
export function merge(ours: Fields, theirs: Fields): Fields {
  const merged = { ...ours };
  for (const [key, value] of Object.entries(theirs)) {
    const under = merged[key];
    merged[key] = isRecord(under) && isRecord(value) ? merge(under, value) : value;
  }
  return merged;
}
