import { StoreError } from "../../../core/data/errors.ts";
import { tooNew } from "../rules.ts";
import { all, each, one, type Script, sql } from "../sql/script.ts";
import { FORMAT, tables } from "../sql/tables.ts";

export const RISING_KEY = "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY";

/** The lock is "TRUP". With it, processes take turns to make or change the tables. */
export const TAKE_TURN = sql`SELECT pg_advisory_xact_lock(1414681936)`;

/** Resolves to the schema's format, or to 0 where it is empty. A newer or another program's is refused. */
export function* formatOf(location: string): Script<number> {
  const found = yield* all<{ relname: string }>(sql`
    SELECT relname FROM pg_namespace JOIN pg_class ON relnamespace = pg_namespace.oid WHERE nspname = 'troupe'`);
  if (!found.length) return 0;
  const isOurs = found.some(({ relname }) => relname === "format");
  const format = isOurs && (yield* one<{ version: number }>(sql`SELECT version FROM troupe.format`))?.version;
  if (!format) {
    throw new StoreError(
      `The schema "troupe" in ${location} is not a Troupe store, and was left as it is. Name another database.`,
    );
  }
  if (format > FORMAT) throw tooNew(location, format, FORMAT);
  return format;
}

/** Makes the tables, unless another process has just done so. */
export function* create(location: string): Script<void> {
  yield TAKE_TURN;
  if (yield* formatOf(location)) return;
  // A user who was given the schema may not be allowed to create one.
  if (!(yield* one(sql`SELECT 1 FROM pg_namespace WHERE nspname = 'troupe'`))) {
    yield sql`CREATE SCHEMA troupe`;
  }
  yield* each(`
    CREATE TABLE troupe.format (version integer PRIMARY KEY);
    INSERT INTO troupe.format VALUES (${FORMAT});
    CREATE FUNCTION troupe.clock() RETURNS bigint LANGUAGE sql
      AS 'SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint';
    ${tables(RISING_KEY)}
    CREATE INDEX memories_by_term ON troupe.memories USING gin (string_to_array(terms, ' '))`);
}
