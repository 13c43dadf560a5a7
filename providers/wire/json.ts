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

/** A list's items without its brackets, so that lists can be joined as text. */
export function items(values: readonly unknown[]): string {
  return stringify(values).slice(1, -1);
}

export function joinItems(first: string, second: string): string {
  return first && second ? `${first},${second}` : first || second;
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
