import type { Coordinator, Store } from "../../../core/contracts/store.ts";
import { JOB_SCHEMA } from "../../queue/jobs.ts";
import { runQueue } from "../../queue/worker.ts";
import { fromColumn } from "../sql/columns.ts";
import { all, type Database, type Script } from "../sql/script.ts";
import { sqlStore } from "../sql/store.ts";
import { type Older, upgradable } from "../upgrade/mod.ts";
import { Postgres } from "./database.ts";
import { explain } from "./failures.ts";

/** A run has no job where its dead owner was not a worker: it was resumed or answered by hand. */
const ORPHANS = `
  SELECT id FROM troupe.runs WHERE status = 'running' AND background = 1 AND expires_at <= troupe.clock()
    AND NOT EXISTS (SELECT FROM ${JOB_SCHEMA}.job WHERE singleton_key = runs.id AND state <= 'active')
  LIMIT 100 FOR UPDATE SKIP LOCKED`;

/** Opens the store in a PostgreSQL database, creating its schemas. Any number of machines may share it. */
export async function postgresStore(url: string): Promise<Store> {
  const postgres = await Postgres.open(url);
  const older = async (): Promise<Older> => (await import("../upgrade/postgres.ts")).olderDatabase(postgres);
  return await upgradable(postgres, older, (db) => sqlStore(db, coordinatorOf(postgres, db)));
}

function coordinatorOf({ jobs, hints, closed }: Postgres, db: Database): Pick<Coordinator, "work" | "watch"> {
  const queue = runQueue(jobs, {
    ready: () => db.ready(),
    onJobs: (listener) => hints.listen((hint) => hint || listener()),
    adoptOrphans: () => db.write(adoptOrphans),
    explain: (error) => explain(db.location, error),
    closed,
  });
  return {
    work: (handle, ...rest) => queue.work((id) => handle(fromColumn(id)), ...rest),
    watch: (listener) => hints.listen((hint) => hint && listener(fromColumn(hint))),
  };
}

function* adoptOrphans(): Script<void> {
  for (const { id } of yield* all<{ id: string }>({ text: ORPHANS, values: [] })) {
    yield { due: fromColumn(id) };
  }
}
