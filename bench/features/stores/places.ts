import { statSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { Connection, translate } from "../../../plugins/stores/sqlite/connection.ts";
import { hasPostgres, startPostgres } from "../../../tests/support/postgres.ts";
import { scratch } from "../../harness/sample.ts";

/** An empty store, not yet opened. */
export interface Place {
  readonly location: string;
  /** Its size, once it is closed. */
  bytes(): Promise<number>;
  /** Runs SQL in PostgreSQL's dialect. */
  exec(text: string): Promise<unknown>;
  /** Does what the server would do by itself within a minute of many writes. */
  analyse(): Promise<unknown>;
}

export interface Kind {
  readonly label: string;
  /** SQL for the ISO time that is `i` seconds into 2030. */
  readonly time: string;
  create(): Promise<Place>;
}

const SIZE = `SELECT sum(pg_total_relation_size(oid)) FROM pg_class
  WHERE relkind = 'r' AND relnamespace = 'troupe'::regnamespace`;

/** SQLite, and then PostgreSQL where that is installed. */
export async function* kinds(): AsyncGenerator<Kind> {
  using dir = scratch();
  yield {
    label: "SQLite",
    time: "strftime('%Y-%m-%dT%H:%M:%fZ', 1893456000 + i, 'unixepoch')",
    create(): Promise<Place> {
      const location = join(dir.path, crypto.randomUUID());
      return Promise.resolve({
        location,
        bytes: () => Promise.resolve(statSync(location).size),
        exec(text): Promise<void> {
          const connection = new Connection(location);
          connection.exec(translate(text));
          return Promise.resolve(connection.close());
        },
        analyse: async () => {},
      });
    },
  };
  if (!hasPostgres) return;
  await using cluster = await startPostgres();
  yield {
    label: "PostgreSQL",
    time: `to_char(timestamp '2030-01-01' + i * interval '1 s', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`,
    async create(): Promise<Place> {
      const location = await cluster.database();
      const bytes = async (): Promise<number> => Number(await cluster.sql(location, SIZE));
      return {
        location,
        bytes,
        exec: (text) => cluster.sql(location, text),
        analyse: () => cluster.sql(location, "VACUUM ANALYZE"),
      };
    },
  };
}

/** The CPU that this process spends on some work, without a database server's. */
export async function cpuMs(work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}
