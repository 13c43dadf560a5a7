import type { Pool, PoolClient } from "pg";
import { StoreError } from "../../../core/data/errors.ts";
import type { Jobs } from "../../queue/jobs.ts";
import { tooNew } from "../rules.ts";
import { firstTables, MARK_SESSION, secondTables, THIRD_TABLES } from "../sql/tables.ts";

/** "TRUP": the advisory lock that makes processes take turns to migrate. */
const MIGRATION_LOCK = 0x54525550;

/** Each takes the schema one format further. Add to the list, and never change what is in it. */
const MIGRATIONS: readonly string[] = [
  `CREATE TABLE troupe.format (version integer PRIMARY KEY);
    INSERT INTO troupe.format VALUES (0);
    CREATE FUNCTION troupe.now_ms() RETURNS bigint LANGUAGE sql
      AS 'SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint';
    ${firstTables("bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY")}
    CREATE INDEX memories_by_term ON troupe.memories USING gin (string_to_array(terms, ' '));`,
  `${secondTables("bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY")}
    CREATE FUNCTION troupe.mark_session() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN ${MARK_SESSION}; RETURN NULL; END';
    CREATE TRIGGER session_written AFTER INSERT OR UPDATE ON troupe.sessions
      FOR EACH ROW EXECUTE FUNCTION troupe.mark_session()`,
  THIRD_TABLES,
];

/** Brings an empty or older schema up to this format, and refuses any other before writing to it. */
export async function prepare(pool: Pool, jobs: Jobs, location: string): Promise<void> {
  const client = await pool.connect();
  let failed = true;
  try {
    await client.query(
      `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '30s';
      SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`,
    );
    const version = await inspect(client, location);
    if (version > MIGRATIONS.length) throw tooNew(location, version, MIGRATIONS.length);
    for (const migration of MIGRATIONS.slice(version)) {
      await client.query(`${migration}; UPDATE troupe.format SET version = version + 1`);
    }
    await jobs.start();
    await client.query("COMMIT");
    failed = false;
  } finally {
    client.release(failed);
  }
}

/** Resolves to the schema's format, creating an empty schema where there is none. */
async function inspect(client: PoolClient, location: string): Promise<number> {
  const { rows } = await client.query<{ relname: string | null }>(`
    SELECT relname FROM pg_namespace LEFT JOIN pg_class ON relnamespace = pg_namespace.oid WHERE nspname = 'troupe'`);
  if (!rows.length) await client.query("CREATE SCHEMA troupe");
  if (!rows[0]?.relname) return 0;
  const ours = rows.some(({ relname }) => relname === "format");
  const version = ours && (await client.query("SELECT version FROM troupe.format")).rows[0]?.version;
  if (version) return version;
  throw new StoreError(
    `The schema "troupe" in ${location} is not a Troupe store, and was left as it is. Name another database.`,
  );
}
