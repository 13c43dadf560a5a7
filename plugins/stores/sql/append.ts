// Every step comes through here. The scripts stand at the top level, as V8 is slow to start a generator that is a
// new closure each time.

import type { AppendOptions, Entry, Lease } from "../../../core/contracts/store.ts";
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
): Promise<void> {
  const { sync, release, timers = [], usage = [], settle: charges = [] } = options;
  const about = lease.runId;
  const again = (): Script<void> => writeUnlessWritten(lease, entries, options);
  const spends = usage.length > 0 || charges.length > 0;
  const plain = !release && !timers.length && !entries.some(historyIn);
  if (db.shortcuts && spends && plain && entries.length && charges.length <= 1) {
    return tryShortcut(db, () => db.shortcuts!.append(lease, entries, usage, charges[0]), about)
      .then((worked) => worked ? undefined : db.write(again, { sync, about, again }));
  }
  // Usage with no entries leaves no sign of whether it was counted.
  const repeatable = !release && (entries.length > 0 || !usage.length);
  return db.write(() => write(lease, entries, options), {
    sync,
    about,
    single: plain && !spends,
    again: repeatable ? again : undefined,
  });
}

function* write(lease: Lease, entries: readonly Entry[], options: AppendOptions): Script<void> {
  const { release, timers, usage, settle: charges } = options;
  if (entries.length || !release) yield* journal.append(lease, entries);
  if (release) yield* runs.release(lease, release);
  if (timers) yield* addTimers(lease.runId, timers);
  if (usage?.length) yield usageLog.logging(lease.runId, usage);
  // Last, as other runs wait for an account's lock.
  if (charges?.length) yield* settle(lease, charges);
}

function* writeUnlessWritten(lease: Lease, entries: readonly Entry[], options: AppendOptions): Script<void> {
  if (!(yield* journal.has(lease, entries))) yield* write(lease, entries, options);
}
