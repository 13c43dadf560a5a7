// What format 1 left unrecorded. A journal does not say which release wrote it, and one run may have had both.

import { isInside, stepKeyOf } from "../journal/keys.ts";
import type { OldEntry } from "./old_entry.ts";

/** Tells the entries that were written while a process held the run and recorded nothing of format 2. */
export function format1In(entries: readonly OldEntry[]): (entry: OldEntry) => boolean {
  const isMark = ({ type, data }: OldEntry): boolean =>
    type === "effect.prompt" || type === "effect.started" || data.act || data.expiresAt !== undefined ||
    data.detail?.retried || data.detail?.undo;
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
  let failures: string[] = [];
  return entries.map((entry, index) => {
    const { type, key, data, hash } = entry;
    // A step that went on after a failure inside it had handled that.
    if (hash !== undefined || type === "step.completed") {
      failures = failures.filter((failure) => !isInside(failure, stepKeyOf(key)));
    }
    if (type === "effect.failed") failures = [...failures, key];
    const isRetry = type === "run.resumed" && entries[index - 1].type === "run.failed" && isFormat1(entry);
    return isRetry ? { ...entry, data: { ...data, detail: { ...data.detail, retried: failures } } } : entry;
  });
}
