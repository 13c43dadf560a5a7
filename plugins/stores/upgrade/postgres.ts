import type { Postgres } from "../postgres/database.ts";
import { formatOf, TAKE_TURN } from "../postgres/format.ts";
import { all, each, join, type Script, sql, type Value } from "../sql/script.ts";
import { FORMAT } from "../sql/tables.ts";
import { type Connection, translate } from "../sqlite/connection.ts";
import { RISING_KEY } from "../sqlite/format.ts";
import { MEMORY_INDEX } from "../sqlite/memory_index.ts";
import { POSTGRES } from "./dialects.ts";
import { migrate, requireUnheld } from "./migration.ts";
import { firstTables, secondTables } from "./old_tables.ts";
import type { Older } from "./upgrading.ts";
import { View } from "./view.ts";

export function olderDatabase(db: Postgres): Older {
  return {
    view: () => View.of((view) => db.overhaul(() => copyInto(view.connection, db.location))),
    migrate: () => db.overhaul(() => migrateAlone(db.location)),
  };
}

function* migrateAlone(location: string): Script<void> {
  yield TAKE_TURN;
  const format = yield* formatOf(location);
  if (format === FORMAT) return;
  // The first look holds no older process up.
  yield* requireUnheld(location, POSTGRES);
  yield sql`LOCK TABLE troupe.runs, troupe.sessions, troupe.memories`;
  yield* requireUnheld(location, POSTGRES);
  yield* migrate(format, POSTGRES);
}

/** Copies the tables as they are at one instant, and resolves to their format. */
function* copyInto(view: Connection, location: string): Script<number> {
  // The lock keeps only a migration out.
  yield* each(`
    SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY;
    LOCK TABLE troupe.runs IN ACCESS SHARE MODE`);
  const format = yield* formatOf(location);
  // Another process has just upgraded it, so the store itself will be read.
  if (format === FORMAT) return format;
  const schema = firstTables(RISING_KEY) + (format === 2 ? secondTables(RISING_KEY) : "");
  // An earlier try may have lost its connection halfway.
  view.exec("SAVEPOINT copy; ROLLBACK; BEGIN");
  view.exec(translate(schema) + MEMORY_INDEX);
  for (const [, table] of schema.matchAll(/CREATE TABLE (\S+)/g)) {
    yield join([`DECLARE next_rows NO SCROLL CURSOR FOR SELECT * FROM ${table}`]);
    for (let rows; (rows = yield* all<Record<string, Value>>(sql`FETCH 200 FROM next_rows`)).length;) {
      const columns = Object.keys(rows[0]);
      const text = `INSERT INTO ${table} (${columns}) VALUES (${columns.map(() => "?")})`;
      for (const row of rows) view.run(all({ text, values: Object.values(row) }));
    }
    yield sql`CLOSE next_rows`;
  }
  view.exec("COMMIT");
  return format;
}
