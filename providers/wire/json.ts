import { isRecord, parseKeepingDigits } from "../../core/util/json.ts";

export type Fields = Record<string, unknown>;

export function parseJson(text: string): unknown {
  try {
    return parseKeepingDigits(text);
  } catch {
    return undefined;
  }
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
