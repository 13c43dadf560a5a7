import type {
  AppendOptions,
  Entry,
  Lease,
  SessionPage,
  Store,
  UsageTotal,
} from "../../../core/contracts/store.ts";
import { inBatches } from "./batches.ts";
import { reserve, settle } from "./budgets.ts";
import { keyOf, toLimit } from "./columns.ts";
import { HistoryCache } from "./history_cache.ts";
import * as journal from "./journal.ts";
import { historyIn } from "./journal_rows.ts";
import { LeaseThread } from "./lease_thread.ts";
import * as letters from "./letters.ts";
import { memoriesIn } from "./memories.ts";
import { prune, removeRun, sweepAll } from "./removal.ts";
import { list } from "./run_list.ts";
import * as runs from "./runs.ts";
import { type Database, type Script, tryShortcut } from "./script.ts";
import * as sessions from "./sessions.ts";
import { addTimers, cursorsIn, timersIn } from "./timers.ts";
import { totals } from "./usage.ts";
import * as usageLog from "./usage_log.ts";

/** How many appends with usage a process makes before it folds the log. */
const FOLD_EVERY = 256;

/** The store's contract, on either database. */
export function sqlStore(db: Database): Store {
  const cache = new HistoryCache();
  const leaseKeeper = new LeaseThread(db.renewal);
  let logged = 0;

  /** A row and its messages are read in two statements, and another process may replace them in between. */
  function readShared<T>(script: () => Script<T>): Promise<T> {
    return db.read(function* (): Script<T> {
      try {
        return yield* script();
      } catch {
        return yield* script();
      }
    });
  }

  /** The removal stands even where the sweep fails, and the next one finishes that. */
  async function remove(script: () => Script<boolean>): Promise<boolean> {
    const removed = await db.write(script);
    if (removed) await sweepAll(db).catch(() => {});
    return removed;
  }

  return {
    location: db.location,
    filtersRuns: true,
    create: (run, entries, lease) =>
      db.write(function* (): Script<void> {
        yield* journal.begin(yield* runs.create(run, lease), run.id, entries);
      }),
    get: (runId) => db.read(() => runs.get(runId)),
    list: (query = {}) => db.read(() => list(query)),
    entries: (runId, afterSeq = 0) => readShared(() => journal.read(runId, Math.max(0, afterSeq), cache)),
    page: (runId, afterSeq) => readShared(() => journal.page(runId, Math.max(0, afterSeq), cache)),
    claim: (lease, ttlMs, expected) => db.write(() => runs.claim(lease, ttlMs, expected)),
    async renew(leases, ttlMs): Promise<Map<string, number>> {
      const at = Date.now();
      const renew = (): Script<Map<string, number>> => runs.renew(leases, ttlMs);
      const held = await db.write(renew, { single: true, again: renew });
      leaseKeeper.renewed(at);
      return held;
    },
    append(lease, entries, options = {}): Promise<void> {
      if (options.usage?.length && ++logged % FOLD_EVERY === 0) {
        // What a failed fold leaves is folded by the next, or by a query.
        db.write(() => usageLog.fold(2 * FOLD_EVERY)).catch(() => {});
      }
      return append(db, lease, entries, options);
    },
    post: (runId, letter, background = false) =>
      db.write(() => letters.post(runId, letter, background), { sync: true, about: runId }),
    letters: (runId) => db.read(() => letters.read(runId, 0)),
    lettersAfter: (runId, count) => db.read(() => letters.read(runId, toLimit(count))),
    enqueue: (runId) => db.write(() => runs.enqueue(runId)),
    delete: (runId) => remove(() => removeRun(runId)),
    prune: (before) => prune(db, before),
    session: (key) => readShared(() => sessions.get(key, cache)),
    transcript: (key) => readShared(() => sessions.transcript(key)),
    deleteSession(key): Promise<boolean> {
      cache.delete(keyOf(key.userId, key.id));
      return remove(() => sessions.remove(key));
    },
    async listSessions(query = {}): Promise<SessionPage> {
      if (await db.read(sessions.hasStale)) await inBatches((size) => db.write(() => sessions.reindex(size)));
      return db.read(() => sessions.list(query));
    },
    async usage(query): Promise<UsageTotal[]> {
      if (await db.read(usageLog.isBehind)) {
        await inBatches((size) => db.write(() => usageLog.countOlderRuns(size)));
        await inBatches((size) => db.write(() => usageLog.fold(FOLD_EVERY + size)));
      }
      return db.read(() => totals(query));
    },
    reserve: (lease, most, accounts) => reserve(db, lease, most, accounts),
    memories: memoriesIn(db),
    timers: timersIn(db),
    cursors: cursorsIn(db),
    leaseKeeper,
    close(): Promise<void> {
      leaseKeeper.close();
      return db.close();
    },
  };
}

async function append(
  db: Database,
  lease: Lease,
  entries: readonly Entry[],
  options: AppendOptions,
): Promise<void> {
  const { sync, release, timers = [], usage = [], settle: charges = [] } = options;

  function* write(): Script<void> {
    if (entries.length || !release) yield* journal.append(lease, entries);
    if (release) yield* runs.release(lease, release);
    yield* addTimers(lease.runId, timers);
    if (usage.length) yield* usageLog.log(lease.runId, usage);
    // Last, as other runs wait for an account's lock.
    if (charges.length) yield* settle(lease, charges);
  }

  function* again(): Script<void> {
    if (!(yield* journal.has(lease, entries))) yield* write();
  }

  const about = lease.runId;
  const spends = usage.length > 0 || charges.length > 0;
  const plain = !release && !timers.length && !entries.some(historyIn);
  if (db.shortcuts && spends && plain && entries.length && charges.length <= 1) {
    if (await tryShortcut(db, () => db.shortcuts!.append(lease, entries, usage, charges[0]), about)) return;
    return await db.write(again, { sync, about, again });
  }
  // Usage with no entries leaves no sign of whether it was counted.
  const repeatable = !release && (entries.length > 0 || !usage.length);
  return await db.write(write, {
    sync,
    about,
    single: plain && !spends,
    again: repeatable ? again : undefined,
  });
}
