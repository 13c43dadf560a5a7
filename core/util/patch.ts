import { isDeepStrictEqual } from "node:util";
import { isRecord, type Json, type JsonObject } from "./json.ts";

/** How one JSON value becomes another. Recording these keeps a journal in proportion to what changed. */
export type Patch =
  /** Replaces the whole. */
  | { readonly value: Json }
  /** Replaces all of a list or a text but so many elements at its start and at its end. */
  | { readonly keep: readonly [start: number, end: number]; readonly value: string | readonly Json[] }
  | { readonly members: readonly (readonly [name: string, Patch])[]; readonly removed: readonly string[] };

/** A shorter text, or a list or an object with fewer members, costs less whole than as a patch. */
const SHORTEST_TEXT = 200;
const FEWEST_MEMBERS = 4;

/** What is new in `after` goes into the patch as it is, so the patch is JSON only where `after` is. */
export function diff(before: unknown, after: unknown): Patch {
  if (typeof before === "string" && typeof after === "string" && before.length >= SHORTEST_TEXT) {
    return splice(before, after);
  }
  if (Array.isArray(before) && Array.isArray(after) && before.length >= FEWEST_MEMBERS) {
    return splice(before, after);
  }
  if (!isPlain(before) || !isPlain(after)) return { value: after as Json };
  const names = Object.keys(after).filter((name) => after[name] !== undefined);
  const old = Object.keys(before).filter((name) => Object.hasOwn(after, name) && after[name] !== undefined);
  // A patch keeps members in their old order, and a prompt would show another.
  if (!old.length || old.some((name, index) => name !== names[index])) return { value: after as Json };
  const members = names.filter((name) => !equal(before[name], after[name]))
    .map((name) => [name, diff(before[name], after[name])] as const);
  const isSmall = names.length < FEWEST_MEMBERS && members.length === names.length &&
    members.every(([, patch]) => isWhole(patch));
  if (isSmall) return { value: after as Json };
  const kept = new Set(old);
  return { members, removed: Object.keys(before).filter((name) => !kept.has(name)) };
}

export function isWhole(patch: Patch): patch is { readonly value: Json } {
  return !("keep" in patch || "members" in patch);
}

export function applyPatch(before: Json | undefined, patch: Patch): Json {
  if (isWhole(patch) && !("keep" in patch)) return patch.value ?? null;
  if ("keep" in patch) {
    const [start, end] = patch.keep;
    const old = before as string;
    return Object.freeze(old.slice(0, start).concat(patch.value as string, old.slice(old.length - end)));
  }
  const old = before as JsonObject;
  const changed = patch.members.map(([name, each]) => [name, applyPatch(old[name], each)]);
  const after = { ...old, ...Object.fromEntries(changed) };
  for (const name of patch.removed) delete after[name];
  return Object.freeze(after);
}

function splice<List extends string | readonly Json[]>(before: List, after: List): Patch {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  let end = 0;
  while (start < shorter && equal(before[start], after[start])) start++;
  while (start + end < shorter && equal(before.at(-1 - end), after.at(-1 - end))) end++;
  // Text is patched only where it has grown, as a cut elsewhere could split a credential and so unmask it.
  const isWorthwhile = typeof before === "string" ? start + end === before.length : start + end > 0;
  return isWorthwhile
    ? { keep: [start, end], value: after.slice(start, after.length - end) }
    : { value: after };
}

function equal(a: unknown, b: unknown): boolean {
  return a === b || (typeof a === "object" && isDeepStrictEqual(a, b));
}

function isPlain(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && Object.getPrototypeOf(value) === Object.prototype && !("toJSON" in value);
}

/** Whether a value is large enough for a patch to be worth looking for. */
export function canBePatched(value: unknown): boolean {
  return typeof value === "string"
    ? value.length >= SHORTEST_TEXT
    : typeof value === "object" && value !== null;
}
