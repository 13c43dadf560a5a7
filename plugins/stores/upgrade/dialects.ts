// What a migration does in each database's own way. That includes locking out an older process that still has
// the store open: whatever it next does with a run fails, with words that say why.

import { RISING_KEY as POSTGRES_KEY } from "../postgres/format.ts";
import { FORMAT } from "../sql/tables.ts";
import { RISING_KEY as SQLITE_KEY } from "../sqlite/format.ts";
import { TURNS } from "../sqlite/turns.ts";

export interface Dialect {
  readonly risingKey: string;
  /** The time, in a store that is not yet upgraded. */
  readonly oldClock: string;
  /** Statements to run before the tables change. */
  readonly first: readonly string[];
  /** Statements to run once all is upgraded. */
  readonly last: readonly string[];
}

const UPGRADED = `This store has been upgraded to format ${FORMAT}. Upgrade Troupe`;

/** Without these, an older process would find a table or a column missing, and report the store as damaged. */
function standIns(refusal: string): string[] {
  const views = {
    letters: ["run", "id", "place", "letter"],
    run_details: ["run", "details"],
    session_index: ["session", "stale", "user_key", "place", "summary"],
    progress: ["value", "name"],
  };
  const texts = ["id", "letter", "details", "session", "user_key", "summary", "name"];
  return [
    "ALTER TABLE troupe.runs ADD COLUMN letters integer",
    ...Object.entries(views).map(([name, columns]) => {
      const values = columns.map((column) =>
        `CAST(${refusal} AS ${texts.includes(column) ? "text" : "bigint"})`
      );
      return `CREATE VIEW troupe.${name} (${columns}) AS SELECT ${values}`;
    }),
  ];
}

export const SQLITE: Dialect = {
  risingKey: SQLITE_KEY,
  oldClock: "troupe.clock()",
  first: ["DROP TRIGGER IF EXISTS session_added", "DROP TRIGGER IF EXISTS session_replaced"],
  last: [
    // Only a trigger can raise an error. This is no JSON path, so SQLite's own error quotes it.
    ...standIns(`json_extract('{}', '${UPGRADED}')`),
    `CREATE TRIGGER older_create BEFORE INSERT ON runs WHEN new.letters IS NOT NULL
      BEGIN SELECT RAISE(ABORT, '${UPGRADED}'); END`,
    `CREATE TRIGGER older_claim BEFORE UPDATE OF status ON runs WHEN new.version = old.version
      BEGIN SELECT RAISE(ABORT, '${UPGRADED}'); END`,
    ...TURNS,
    `PRAGMA user_version = ${FORMAT}`,
  ],
};

export const POSTGRES: Dialect = {
  risingKey: POSTGRES_KEY,
  oldClock: "(extract(epoch FROM clock_timestamp()) * 1000)",
  first: [
    "DROP FUNCTION IF EXISTS troupe.mark_session CASCADE",
    "ALTER FUNCTION troupe.now_ms RENAME TO clock",
  ],
  last: [
    // An older process reads the clock in all that it does with a run.
    `CREATE FUNCTION troupe.now_ms() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RAISE '${UPGRADED}'; END $$`,
    ...standIns("troupe.now_ms()"),
    // Each pending run had a job of its own. Workers find those runs without one.
    `DO $$ BEGIN DELETE FROM troupe_jobs.job WHERE name = 'runs';
      EXCEPTION WHEN undefined_table OR invalid_schema_name THEN NULL; END $$`,
    `UPDATE troupe.format SET version = ${FORMAT}`,
  ],
};
