import type { Store } from "../../../core/contracts/store.ts";
import { fromColumn } from "../sql/columns.ts";
import type { QueueBackend } from "../sql/queue/mod.ts";
import type { Database } from "../sql/script.ts";
import { sqlStore } from "../sql/store.ts";
import { type Older, upgradable } from "../upgrade/mod.ts";
import { Postgres } from "./database.ts";

/** Hints bring workers their runs, unless a pooler is in the way. */
const POLL_MS = 2000;

/** Opens the store in a PostgreSQL database, creating its schemas. Any number of machines may share it. */
export async function postgresStore(url: string): Promise<Store> {
  const postgres = await Postgres.open(url);
  const older = async (): Promise<Older> => (await import("../upgrade/postgres.ts")).olderDatabase(postgres);
  return await upgradable(postgres, older, (db) =>
    sqlStore(db, queueOf(postgres, db), {
      newOwner: () => postgres.takeover.newOwner(),
      watch: (listener) => postgres.hints.listen((hint) => hint && listener(fromColumn(hint))),
    }));
}

function queueOf({ jobs, hints, takeover }: Postgres, db: Database): QueueBackend {
  return {
    turns: jobs,
    pollMs: POLL_MS,
    async attend(worker): Promise<() => Promise<void>> {
      const stopListening = worker.isBrief ? undefined : hints.listen((hint) => hint || worker.wake());
      const stopWatching = await takeover.watch(db, worker);
      return async () => {
        stopListening?.();
        await Promise.all([stopWatching(), jobs.tidy()]);
      };
    },
  };
}
