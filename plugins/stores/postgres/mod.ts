import type { RunQueue, Store } from "../../../core/contracts/store.ts";
import { JOB_SCHEMA } from "../../queue/jobs.ts";
import { runQueue } from "../../queue/worker.ts";
import { fromColumn } from "../sql/columns.ts";
import { all, type Script } from "../sql/script.ts";
import { sqlStore } from "../sql/store.ts";
import { Postgres } from "./database.ts";
import { explain } from "./failures.ts";

/** A run has no job where its dead owner was not a worker: it was resumed by hand, or queued while it ran. */
const ORPHANS = `
  SELECT id FROM troupe.runs WHERE status = 'running' AND background = 1 AND expires_at <= troupe.now_ms()
    AND NOT EXISTS (SELECT FROM ${JOB_SCHEMA}.job WHERE singleton_key = runs.id AND state <= 'active')
  LIMIT 100 FOR UPDATE SKIP LOCKED`;

/** Opens the store in a PostgreSQL database, creating or migrating its schemas. Any number of machines may share it. */
export async function postgresStore(url: string): Promise<Store> {
  const db = await Postgres.open(url);
  return {
    ...sqlStore(db),
    queue: queueOf(db),
    watch: (listener) => db.hints.listen((hint) => hint && listener(fromColumn(hint))),
  };
}

function queueOf(db: Postgres): RunQueue {
  const queue = runQueue(db.jobs, {
    onJobs: (listener) => db.hints.listen((hint) => hint || listener()),
    adoptOrphans: () => db.write(adoptOrphans),
    explain: (error) => explain(db.location, error),
    closed: db.closed,
  });
  return { work: (handle, ...rest) => queue.work((id) => handle(fromColumn(id)), ...rest) };
}

function* adoptOrphans(): Script<void> {
  for (const { id } of yield* all<{ id: string }>({ text: ORPHANS, values: [] })) {
    yield { due: fromColumn(id) };
  }
}
