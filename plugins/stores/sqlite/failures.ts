import { messageOf, StoreError } from "../../../core/data/errors.ts";

/** How long to wait for another process to unlock the file. */
const PATIENCE_MS = 5000;
const LOCKED = /database is locked|locking protocol/;
const FULL = /is full|disk I\/O|ENOSPC|EDQUOT|EFBIG/;

// Runtimes differ in the codes that they put on errors, but all pass on SQLite's own words.
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [LOCKED, "is locked by another process. End that process's transaction, and try again"],
  [
    FULL,
    "cannot be written: the disk is full or failing. Free some space, and resume",
  ],
  [/not a database/, "is damaged, or is not a Troupe store. Restore it from a backup, or name another file"],
  [/malformed|corrupt|no such (table|column)/, "is damaged. Restore it from a backup, or name another file"],
  [
    /unable to open|readonly|EACCES|EPERM|EROFS|ENOTDIR|EEXIST|EISDIR/,
    "cannot be written. Name a file in a folder that you may write to",
  ],
  [/not open/, "is closed"],
];

export function explain(path: string, cause: unknown): StoreError {
  if (cause instanceof StoreError) return cause;
  const reason = messageOf(cause);
  const advice = ADVICE.find(([pattern]) => pattern.test(reason))?.[1] ?? "failed";
  return new StoreError(`The store ${path} ${advice} (${reason}).`, { cause });
}

export function isLocked(error: unknown): boolean {
  return !(error instanceof StoreError) && LOCKED.test(messageOf(error));
}

export function isFull(error: unknown): boolean {
  return !(error instanceof StoreError) && FULL.test(messageOf(error));
}

/** Tries again while the file is locked. SQLite's own waiting would block the event loop. */
export async function patiently<T>(work: () => T, patienceMs = PATIENCE_MS): Promise<T> {
  let deadline;
  for (let tries = 1;; tries++) {
    try {
      return work();
    } catch (error) {
      deadline ??= performance.now() + patienceMs;
      if (!isLocked(error) || performance.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, Math.random() * Math.min(tries, 10)));
    }
  }
}
