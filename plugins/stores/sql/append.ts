// Every step comes through here. The scripts stand at the top level, as V8 is slow to start a generator that is a
// new closure each time.

import type { AppendOptions, Entry, Lease } from "../../../core/contracts/store.ts";
import { hasUnread } from "../rules.ts";
import { settle } from "./budgets.ts";
import * as journal from "./journal.ts";
import { historyIn } from "./journal_rows.ts";
import * as runs from "./runs.ts";
import { type Database, type Script, tryShortcut } from "./script.ts";
import { addTimers } from "./timers.ts";
import * as usageLog from "./usage_log.ts";

export function append(
  db: Database,
  lease: Lease,
  entries: readonly Entry[],
  options: AppendOptions,
): Promise<boolean> {
  const { sync, release, timers = [], usage = [], settle: charges = [] } = options;
  const about = lease.runId;
  const again = (): Script<boolean> => writeUnlessWritten(lease, entries, options);
  const spends = usage.length > 0 || charges.length > 0;
  const plain = !release && !timers.length && !entries.some(historyIn);
  if (db.shortcuts && spends && plain && entries.length && charges.length <= 1) {
    return tryShortcut(db, () => db.shortcuts!.append(lease, entries, usage, charges[0]), about)
      .then((worked) => worked || db.write(again, { sync, about, again }));
  }
  // With no entries, a release or usage leaves no sign of whether it was written.
  const repeatable = entries.length > 0 || !(release || usage.length);
  return db.write(() => write(lease, entries, options), {
    sync,
    about,
    single: plain && !spends,
    again: repeatable ? again : undefined,
  });
}

function* write(lease: Lease, entries: readonly Entry[], options: AppendOptions): Script<boolean> {
  const { release, timers, usage, settle: charges } = options;
  const leaving = release && (yield* runs.lockHeld(lease));
  if (leaving && hasUnread(release, leaving.commands)) return false;
  if (entries.length || !release) yield* journal.append(lease, entries);
  if (leaving) yield* runs.release(leaving, release);
  if (timers) yield* addTimers(lease.runId, timers);
  if (usage?.length) yield usageLog.logging(lease.runId, usage);
  // Last, as other runs wait for an account's lock.
  if (charges?.length) yield* settle(lease, charges);
  return true;
}

function* writeUnlessWritten(
  lease: Lease,
  entries: readonly Entry[],
  options: AppendOptions,
): Script<boolean> {
  // The first try may still be under way on the server.
  yield* runs.lock(lease.runId);
  return (yield* journal.has(lease.runId, entries)) || (yield* write(lease, entries, options));
}
