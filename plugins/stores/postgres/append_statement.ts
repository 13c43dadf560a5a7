// One statement that does for many appends what the script in sql/append.ts does for one. It skips an append that
// it cannot make at once. So it waits for no run, and for accounts only in the order in which everyone locks them.

import type { AppendOptions, Entry, Lease } from "../../../core/contracts/store.ts";
import { amountOf, timerTime } from "../rules.ts";
import { holdId } from "../sql/budgets.ts";
import { keyOf, toColumn } from "../sql/columns.ts";
import { pack } from "../sql/journal_rows.ts";
import type { Statement } from "../sql/script.ts";

/** An append, as the statement takes it. */
export interface AppendRow {
  readonly run_id: string;
  readonly lease: string;
  readonly first_seq: number;
  readonly last_seq: number;
  readonly entries: string;
  readonly calls?: string;
  readonly timers?: readonly { id: string; name: string; due_at: number }[];
  readonly charges?: readonly { id: string; tokens: number; cost: number }[];
  readonly new_status?: string;
  readonly new_result?: string;
  readonly for_person?: 1;
  readonly provider?: string;
  readonly commands_read?: number;
}

const JOURNAL = `
  WITH written AS (
    SELECT * FROM json_to_recordset(?) AS wanted (
      place integer, run_id text, lease text, first_seq bigint, last_seq bigint, entries text,
      calls text, timers json, charges json, new_status text, new_result text, for_person smallint,
      provider text, commands_read integer
    ), LATERAL (
      SELECT no, user_id, name, labels FROM troupe.runs
      WHERE id = run_id AND owner = lease AND commands <= coalesce(commands_read, commands) FOR UPDATE SKIP LOCKED
    ) AS owned
    WHERE first_seq - 1 = coalesce(
      (SELECT last_seq FROM troupe.journal WHERE run = no ORDER BY first_seq DESC LIMIT 1), 0)
  ), added AS (INSERT INTO troupe.journal SELECT no, first_seq, last_seq, entries FROM written)`;

/** The planner cannot tell how few they are. Naming them so keeps it on the indexes. */
const RUNS = "ANY (ARRAY(SELECT no FROM written))";

/** What is added where any append has that field. Each part costs the server time, even with no row. */
const PARTS: readonly (readonly [keyof AppendRow, string])[] = [
  [
    "calls",
    `logged AS (
      INSERT INTO troupe.usage_log (user_id, name, labels, calls)
      SELECT user_id, name, labels, calls FROM written WHERE calls IS NOT NULL)`,
  ],
  [
    "timers",
    `timed AS (
      INSERT INTO troupe.timers SELECT no, timer.*, 0
      FROM written, json_to_recordset(timers) AS timer (id text, name text, due_at bigint) ON CONFLICT DO NOTHING)`,
  ],
  [
    "new_status",
    `released AS (
      UPDATE troupe.runs SET status = new_status, updated_at = troupe.clock(), result = new_result, owner = NULL,
        attempts = 0, version = version + 1, needs_person = coalesce(for_person, 0), parked_on = provider
      FROM written WHERE runs.no = written.no AND runs.no = ${RUNS} AND new_status IS NOT NULL)`,
  ],
  [
    "charges",
    `settled AS (
      DELETE FROM troupe.holds USING written, json_to_recordset(charges) AS used (id text, tokens float8, cost float8)
      WHERE run = no AND run = ${RUNS} AND holds.id = used.id
      RETURNING account, CASE unit WHEN 'tokens' THEN tokens ELSE cost END - amount AS correction
    ), locked AS (
      SELECT id FROM troupe.accounts WHERE id = ANY (ARRAY(SELECT account FROM settled)) ORDER BY id FOR UPDATE
    ), corrected AS (
      UPDATE troupe.accounts SET charged = charged + (SELECT sum(correction) FROM settled WHERE account = id)
      WHERE id = ANY (ARRAY(SELECT id FROM locked)))`,
  ],
];

/** Selects the `place` among the rows of each append that it has made. */
export function appendStatement(rows: readonly AppendRow[]): Statement {
  const parts = PARTS.filter(([field]) => rows.some((row) => row[field])).map(([, part]) => part);
  return {
    text: `${[JOURNAL, ...parts].join(", ")} SELECT place FROM written`,
    values: [JSON.stringify(rows.map((row, place) => ({ place, ...row })))],
  };
}

export function rowOf(lease: Lease, entries: readonly Entry[], options: AppendOptions): AppendRow {
  const { usage, timers, settle, release } = options;
  return {
    run_id: toColumn(lease.runId),
    lease: lease.owner,
    first_seq: entries[0].seq,
    last_seq: entries[0].seq + entries.length - 1,
    entries: pack(entries),
    ...usage?.length && { calls: JSON.stringify(usage) },
    ...timers?.length && {
      timers: timers.map(({ name, at }) => ({
        id: keyOf(null, name),
        name: toColumn(name),
        due_at: timerTime(at),
      })),
    },
    ...settle?.length && {
      charges: settle.map((used) => ({
        id: holdId(lease, used),
        tokens: amountOf(used, "tokens"),
        cost: amountOf(used, "costUsd"),
      })),
    },
    ...release && {
      new_status: release.status,
      new_result: JSON.stringify(release.result),
      ...release.needsPerson && { for_person: 1 },
      provider: release.provider && toColumn(release.provider),
      commands_read: release.commandsRead,
    },
  };
}
