import type { Coordinator, Store } from "../../../core/contracts/store.ts";
import { runQueue } from "../../queue/worker.ts";
import { fromColumn } from "../sql/columns.ts";
import type { Database } from "../sql/script.ts";
import { sqlStore } from "../sql/store.ts";
import { type Older, upgradable } from "../upgrade/mod.ts";
import { Postgres } from "./database.ts";
import { explain } from "./failures.ts";

/** Opens the store in a PostgreSQL database, creating its schemas. Any number of machines may share it. */
export async function postgresStore(url: string): Promise<Store> {
  const postgres = await Postgres.open(url);
  const older = async (): Promise<Older> => (await import("../upgrade/postgres.ts")).olderDatabase(postgres);
  return await upgradable(postgres, older, (db) => sqlStore(db, coordinatorOf(postgres, db)));
}

function coordinatorOf(
  { jobs, hints, takeover, closed }: Postgres,
  db: Database,
): Omit<Coordinator, "keep" | "drop"> {
  const queue = runQueue(jobs, {
    ready: () => db.ready(),
    onJobs: (listener) => hints.listen((hint) => hint || listener()),
    explain: (error) => explain(db.location, error),
    closed,
  });
  return {
    work: (handle, concurrency, signal, onError) =>
      takeover.during(
        db,
        () => queue.work((id) => handle(fromColumn(id)), concurrency, signal, onError),
        onError,
      ),
    newOwner: () => takeover.newOwner(),
    watch: (listener) => hints.listen((hint) => hint && listener(fromColumn(hint))),
  };
}
