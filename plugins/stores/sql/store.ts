import type { Store } from "../../../core/contracts/store.ts";
import * as journal from "./journal.ts";
import * as letters from "./letters.ts";
import { memoriesIn } from "./memories.ts";
import * as runs from "./runs.ts";
import type { Database, Script } from "./script.ts";
import * as sessions from "./sessions.ts";

/** The store's contract, on either database. */
export function sqlStore(db: Database): Store {
  return {
    location: db.location,
    create: (run, entries, lease) =>
      db.write(function* (): Script<void> {
        yield* journal.begin(yield* runs.create(run, lease), run.id, entries);
      }),
    get: (runId) => db.read(() => runs.get(runId)),
    list: (query = {}) => db.read(() => runs.list(query)),
    entries: (runId, afterSeq = 0) => db.read(() => journal.read(runId, Math.max(0, afterSeq))),
    claim: (lease, ttlMs, expected) => db.write(() => runs.claim(lease, ttlMs, expected)),
    renew(leases, ttlMs): Promise<Map<string, number>> {
      const renew = (): Script<Map<string, number>> => runs.renew(leases, ttlMs);
      return db.write(renew, { single: true, again: renew });
    },
    append(lease, entries, { sync, release } = {}): Promise<void> {
      const about = lease.runId;
      if (!release) {
        const again = (): Script<void> => journal.appendUnlessThere(lease, entries);
        return db.write(() => journal.append(lease, entries), { sync, about, single: true, again });
      }
      return db.write(function* (): Script<void> {
        if (entries.length) yield* journal.append(lease, entries);
        yield* runs.release(lease, release);
      }, { sync, about });
    },
    post: (runId, letter, background = false) =>
      db.write(() => letters.post(runId, letter, background), { sync: true, about: runId }),
    letters: (runId) => db.read(() => letters.read(runId)),
    enqueue: (runId) => db.write(() => runs.enqueue(runId)),
    delete: (runId) => db.write(() => runs.remove(runId)),
    prune: (before) => db.write(() => runs.prune(before)),
    session: (key) => db.read(() => sessions.get(key)),
    transcript: (key) => db.read(() => sessions.transcript(key)),
    deleteSession: (key) => db.write(() => sessions.remove(key)),
    memories: memoriesIn(db),
    close: () => db.close(),
  };
}
