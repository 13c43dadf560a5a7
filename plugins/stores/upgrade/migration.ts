import { StoreError } from "../../../core/data/errors.ts";
import { firstLaneAt } from "../../queue/lanes.ts";
import { fromColumn, keyOf } from "../sql/columns.ts";
import { sweep } from "../sql/message_lists.ts";
import { each, join, one, type Script, sql } from "../sql/script.ts";
import { auditTable, QUEUE_INDEX } from "../sql/tables.ts";
import { CLUES } from "./clues.ts";
import type { Dialect } from "./dialects.ts";
import { setAside } from "./former_users.ts";
import { secondTables } from "./old_tables.ts";
import { upgradeRuns } from "./runs.ts";
import { upgradeSessions } from "./sessions.ts";
import { upgradeUsage } from "./usage.ts";

/**
 * A run's version starts from the time of its last change, so that what was read from a view is stale once an
 * older process has moved the run on. An older owner that was only paused finds its run taken.
 */
const RESHAPE = `
  ALTER TABLE troupe.runs RENAME COLUMN letters TO commands;
  ALTER TABLE troupe.runs ADD COLUMN version bigint NOT NULL DEFAULT 0;
  ALTER TABLE troupe.runs ADD COLUMN tenant text;
  ALTER TABLE troupe.runs ADD COLUMN parked_on text;
  ALTER TABLE troupe.runs ADD COLUMN labels text;
  ALTER TABLE troupe.runs ADD COLUMN details text;
  ALTER TABLE troupe.runs ADD COLUMN needs_person smallint NOT NULL DEFAULT 0;
  CREATE INDEX runs_by_session ON troupe.runs (session, no) WHERE session IS NOT NULL;
  CREATE INDEX runs_for_people ON troupe.runs (no) WHERE needs_person = 1;
  UPDATE troupe.runs SET version = updated_at, owner = owner || ' (older)',
    details = (SELECT details FROM troupe.run_details WHERE run = no);
  DROP TABLE troupe.run_details;
  ALTER TABLE troupe.runs ADD COLUMN lane text NOT NULL DEFAULT '${firstLaneAt(0)}';
  ALTER TABLE troupe.runs ADD COLUMN begun smallint NOT NULL DEFAULT 1;
  ALTER TABLE troupe.runs ADD COLUMN held_by text NOT NULL DEFAULT '';
  UPDATE troupe.runs SET begun = 0 WHERE status = 'pending' AND result IS NULL;
  ${QUEUE_INDEX};
  CREATE TABLE troupe.run_ids (id text PRIMARY KEY, run bigint NOT NULL REFERENCES troupe.runs ON DELETE CASCADE);
  CREATE INDEX ids_by_run ON troupe.run_ids (run);
  INSERT INTO troupe.run_ids SELECT id, no FROM troupe.runs;

  ALTER TABLE troupe.letters RENAME TO commands;
  ALTER TABLE troupe.commands RENAME COLUMN letter TO command;
  CREATE INDEX commands_by_place ON troupe.commands (run, place);

  DROP TABLE IF EXISTS troupe.session_index;
  ALTER TABLE troupe.sessions ADD COLUMN user_key text;
  ALTER TABLE troupe.sessions ADD COLUMN tenant text;
  ALTER TABLE troupe.sessions ADD COLUMN place text;
  ALTER TABLE troupe.sessions ADD COLUMN summary text;
  CREATE INDEX sessions_by_user ON troupe.sessions (user_key, place);
  CREATE INDEX sessions_by_tenant ON troupe.sessions (tenant, place);
  CREATE INDEX sessions_by_time ON troupe.sessions (place);
  CREATE INDEX tenants_by_user ON troupe.sessions (user_key, tenant) WHERE tenant IS NOT NULL;

  ALTER TABLE troupe.memories ADD COLUMN untrusted text;
  ALTER TABLE troupe.cursors ADD COLUMN keep_until bigint;
  ALTER TABLE troupe.cursors ADD COLUMN whose text;
  ALTER TABLE troupe.memories ADD COLUMN whose text;
  ALTER TABLE troupe.accounts ADD COLUMN whose text;
  ALTER TABLE troupe.usage_log RENAME COLUMN details TO labels;
  ALTER TABLE troupe.progress RENAME TO marks;
  INSERT INTO troupe.marks VALUES ('folds', 0)`;

/** Takes a store of format 1 or 2 to this format. The caller has it to itself, in one transaction. */
export function* migrate(format: number, { risingKey, first, last }: Dialect): Script<void> {
  if (format === 1) yield* each(secondTables(risingKey));
  for (const text of first) yield join([text]);
  yield* each(RESHAPE);
  yield* each(auditTable(risingKey));
  yield* each(CLUES);
  yield* upgradeRuns();
  yield* upgradeUsage();
  yield* upgradeSessions();
  yield* setAside();
  yield* markOrigin();
  while (yield* sweep(100));
  for (const text of last) yield join([text]);
}

/** An older process would lose its run in mid-step, and that step would be left in doubt. */
export function* requireUnheld(location: string, { oldClock }: Dialect): Script<void> {
  const held = yield* one<{ id: string }>(
    join([`SELECT id FROM troupe.runs WHERE status = 'running' AND expires_at > ${oldClock} LIMIT 1`]),
  );
  if (!held) return;
  throw new StoreError(
    `The store ${location} must be upgraded before this version can write to it, but an older Troupe is working ` +
      `on run "${fromColumn(held.id)}". Stop the older processes, and try again. Nothing was changed.`,
  );
}

/** `copyStore` tells files apart by this number, which must be the same in each view of one. */
function* markOrigin(): Script<void> {
  const oldest = [
    yield* one(sql`SELECT id, created_at FROM troupe.runs ORDER BY no LIMIT 1`),
    yield* one(sql`SELECT id FROM troupe.usage ORDER BY day, id LIMIT 1`),
  ];
  const origin = parseInt(keyOf(JSON.stringify(oldest)).slice(0, 11), 16);
  yield sql`INSERT INTO troupe.marks VALUES ('origin', ${origin}) ON CONFLICT DO NOTHING`;
}
