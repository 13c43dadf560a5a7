import type { Coordinator, Entry, Store } from "../../../core/contracts/store.ts";
import { append } from "./append.ts";
import { backlog } from "./backlog.ts";
import { auditIn } from "./audit.ts";
import { reserve } from "./budgets.ts";
import { ownKey, toLimit } from "./columns.ts";
import { create } from "./create.ts";
import { HistoryCache } from "./history_cache.ts";
import * as journal from "./journal.ts";
import { LeaseThread } from "./lease_thread.ts";
import { memoriesIn } from "./memories.ts";
import { type QueueBackend, SqlQueue } from "./queue/mod.ts";
import { prune, removeRun, sweepAll } from "./removal.ts";
import { list } from "./run_list.ts";
import * as runs from "./runs.ts";
import type { Database, Script } from "./script.ts";
import * as sessions from "./sessions.ts";
import { cursorsIn, timersIn } from "./timers.ts";
import { commandsAfter, update, updateAtOnce, updateUnlessUpdated } from "./update.ts";
import * as usageLog from "./usage_log.ts";

/** A process folds the log at its first append with usage, and then after this many. */
const FOLD_EVERY = 256;

/** The store's contract, on either database. Each has its own way to tell of work. */
export function sqlStore(
  db: Database,
  backend: QueueBackend,
  coordinator: Pick<Coordinator, "newOwner" | "watch">,
): Store {
  const cache = new HistoryCache();
  const queue = new SqlQueue(db, backend, cache);
  const leaseThread = new LeaseThread(db.renewal);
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
    create: (...creation) => create(db, ...creation),
    get: (runId) => db.read(() => runs.get(runId)),
    list: (query = {}) => db.read(() => list(query)),
    backlog: () => db.read(backlog),
    entries(runId, afterSeq = 0, maxBytes): Promise<Entry[]> {
      const after = Math.max(0, afterSeq);
      return readShared(() =>
        maxBytes === undefined
          ? journal.read(runId, after, cache)
          : journal.page(runId, after, cache, maxBytes)
      );
    },
    update: (runId, change) =>
      db.write(() => update(runId, change), {
        ...change.command && { sync: true, about: runId },
        again: () => updateUnlessUpdated(runId, change),
        shortcut: () => updateAtOnce(runId, change),
      }),
    commands: (runId, after) => db.read(() => commandsAfter(runId, toLimit(after))),
    async renew(leases, ttlMs): Promise<Map<string, number>> {
      const at = Date.now();
      const renew = (): Script<Map<string, number>> => runs.renew(leases, ttlMs);
      const held = await db.write(renew, { single: true, again: renew });
      leaseThread.renewed(at);
      return held;
    },
    append(lease, entries, options = {}): Promise<boolean> {
      if (options.usage?.length && logged++ % FOLD_EVERY === 0) {
        // What a failed fold leaves is folded by the next.
        db.write(() => usageLog.fold(2 * FOLD_EVERY)).catch(() => {});
      }
      return append(db, lease, entries, options);
    },
    delete: (runId) => remove(() => removeRun(runId)),
    prune: (before, keepDoubts) => prune(db, before, keepDoubts),
    erase: async (erasure) =>
      await (await import("./erasure.ts")).erase(db, erasure).finally(() => cache.clear()),
    rewrite: async (recoding) =>
      await (await import("./rewrite.ts")).rewrite(db, recoding).finally(() => cache.clear()),
    audit: auditIn(db),
    sessions: {
      get: (key) => readShared(() => sessions.get(key, cache)),
      transcript: (key) => readShared(() => sessions.transcript(key)),
      list: (query = {}) => db.read(() => sessions.list(query)),
      onlyTenant: (userId) => db.read(() => sessions.onlyTenant(userId)),
      delete(key): Promise<boolean> {
        cache.delete(ownKey(key, key.id));
        return remove(() => sessions.remove(key));
      },
    },
    usage: (query) => db.read(() => usageLog.totals(query)),
    reserve: (lease, most, accounts) => reserve(db, lease, most, accounts),
    memories: memoriesIn(db),
    timers: timersIn(db),
    cursors: cursorsIn(db),
    coordinator: {
      ...coordinator,
      join: (worker) => queue.join(worker),
      keep: (...args) => leaseThread.add(...args),
      drop: (lease) => leaseThread.remove(lease),
    },
    async close(): Promise<void> {
      leaseThread.close();
      await queue.flush();
      await db.close();
    },
  };
}
