// Every step comes through here. The scripts stand at the top level, as V8 is slow to start a generator that is a
// new closure each time.

import type { AppendOptions, Entry, Lease } from "../../../core/contracts/store.ts";
import { hasUnread } from "../rules.ts";
import { settle } from "./budgets.ts";
import * as journal from "./journal.ts";
import { historyIn } from "./journal_rows.ts";
import * as runs from "./runs.ts";
import type { Database, Script } from "./script.ts";
import { addTimers } from "./timers.ts";
import * as usageLog from "./usage_log.ts";

export async function append(
  db: Database,
  lease: Lease,
  entries: readonly Entry[],
  options: AppendOptions,
): Promise<boolean> {
  const shared = isShareable(entries, options) && await db.share?.(lease, entries, options);
  if (shared === "written") return true;

  const { sync, release, timers, usage, settle: charges } = options;
  const again = (): Script<boolean> => writeUnlessWritten(lease, entries, options);
  if (shared === "unknown") return await db.write(again, { sync, about: lease.runId, again });
  // With no entries, a release or usage leaves no sign of whether it was written.
  const repeatable = entries.length > 0 || !(release || usage?.length);
  return await db.write(() => write(lease, entries, options), {
    sync,
    about: lease.runId,
    single: !(release || timers?.length || usage?.length || charges?.length || entries.some(historyIn)),
    again: repeatable ? again : undefined,
  });
}

/** Messages to keep and a job to send take statements of their own. */
function isShareable(entries: readonly Entry[], { release }: AppendOptions): boolean {
  return entries.length > 0 && !entries.some(historyIn) && !release?.session && release?.status !== "pending";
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
