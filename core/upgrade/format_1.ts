// What format 1 left unrecorded. A journal does not say which release wrote it, and one run may have had both.

import { stepKeyOf } from "../journal/keys.ts";
import type { OldEntry } from "./old_entry.ts";

/** Tells the entries that were written while a process held the run and recorded nothing of format 2. */
export function format1In(entries: readonly OldEntry[]): (entry: OldEntry) => boolean {
  const isMark = ({ type, data }: OldEntry): boolean =>
    /^(effect\.(started|retrying|withdrawn|spent|prompt)|undo\.|message\.)/.test(type) ||
    data.act !== undefined ||
    ["request", "retried", "fork", "undo", "readOnly"].some((field) => data.detail?.[field] !== undefined);
  const mark = entries.findIndex(isMark);
  const start = entries.findLast(({ type, seq }) => seq <= mark + 1 && (seq === 1 || type === "run.resumed"));
  return ({ seq }) => !start || seq < start.seq;
}

/**
 * Drops what today's team could never ask again from the hashes that a replay compares. A built-in tool has been
 * described anew since, and so have the results that a cut removed.
 */
export function withOldRequests(
  entries: readonly OldEntry[],
  isFormat1: (entry: OldEntry) => boolean,
): OldEntry[] {
  let hasOldCut = false;
  return entries.map((entry) => {
    const { result } = entry.data;
    const isOldCut = entry.type === "effect.completed" && /:model#\d+$/.test(entry.key) &&
      result.keptFrom !== undefined && !result.pinned;
    const dropped = hasOldCut ? /^(tools|messages)=/ : isFormat1(entry) ? /^tools=/ : undefined;
    hasOldCut ||= isOldCut;
    if (!dropped || !entry.hash) return entry;
    return { ...entry, hash: entry.hash.split(" ").filter((part) => !dropped.test(part)).join(" ") };
  });
}

/** A resume tried again the failures that had ended the run, and did not say so. */
export function withRetries(
  entries: readonly OldEntry[],
  isFormat1: (entry: OldEntry) => boolean,
): OldEntry[] {
  const failures = new Map<string, string>();
  let hasFailed = false;
  return entries.map((entry) => {
    const { type, key, data, hash } = entry;
    // A step that went on after a failure had handled it.
    if (hash !== undefined || type === "step.completed") failures.delete(stepKeyOf(key));
    if (type === "effect.failed") failures.set(stepKeyOf(key), key);
    hasFailed ||= type === "run.failed";
    if (type !== "run.resumed") return entry;
    const retried = hasFailed && isFormat1(entry) ? [...failures.values()] : [];
    failures.clear();
    hasFailed = false;
    return retried.length ? { ...entry, data: { ...data, detail: { ...data.detail, retried } } } : entry;
  });
}
