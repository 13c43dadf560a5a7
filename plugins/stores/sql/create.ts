import type { NewRun, Store } from "../../../core/contracts/store.ts";
import { idTaken } from "../rules.ts";
import { auditing } from "./audit.ts";
import { keyOf, toColumn } from "./columns.ts";
import * as journal from "./journal.ts";
import { historyIn, pack } from "./journal_rows.ts";
import { describe, lock, type RunRow } from "./runs.ts";
import { change, type Database, join, one, type Script, sql, type Statement } from "./script.ts";
import { requireIdle } from "./sessions.ts";

type Creation = Parameters<Store["create"]>;
type Made = Pick<RunRow, "no" | "lane">;

export function create(db: Database, ...creation: Creation): Promise<void> {
  return db.write(() => add(...creation), {
    again: () => addUnlessAdded(...creation),
    shortcut: () => addAtOnce(...creation),
  });
}

function* add(...[run, entries, lease, audit]: Creation): Script<void> {
  yield* requireIdle(describe(run).session);
  const made = yield* one<Made>(
    join([insertion(run, lease), "ON CONFLICT (id) DO NOTHING RETURNING no, lane"]),
  );
  // Ids and aliases are in one index, which settles a race between the two.
  const named = made &&
    (yield* change(
      sql`INSERT INTO troupe.run_ids VALUES (${toColumn(run.id)}, ${made.no}) ON CONFLICT DO NOTHING`,
    ));
  if (!named) throw idTaken(run.id);
  for (const label of labelsOf(run)) yield sql`INSERT INTO troupe.run_labels VALUES (${made.no}, ${label})`;
  if (audit) yield auditing(audit);
  yield* journal.begin(made.no, run.id, entries);
  if (!lease) yield { due: made.lane };
}

/** For where the reply to a creation was lost. */
function* addUnlessAdded(...creation: Creation): Script<void> {
  const [run, , lease] = creation;
  const found = yield* lock(run.id);
  const isOurs = lease ? found?.owner === lease.owner : found?.created_at === run.createdAt;
  if (!isOurs) yield* add(...creation);
}

/** For a run that has only its first entry, and whose id and session are free. */
function* addAtOnce(...[run, entries, lease, audit]: Creation): Script<void | "skipped"> {
  if (audit || entries.length !== 1 || entries[0].seq !== 1 || historyIn(entries[0])) return "skipped";
  const labels = JSON.stringify(labelsOf(run));
  const made = yield* one<Made>(join([
    "WITH made AS (",
    insertion(run, lease),
    sql`ON CONFLICT DO NOTHING RETURNING no, id, lane),
      named AS (INSERT INTO troupe.run_ids SELECT id, no FROM made),
      labelled AS (INSERT INTO troupe.run_labels SELECT no, json_array_elements_text(${labels}) FROM made),
      journaled AS (INSERT INTO troupe.journal SELECT no, 1, 1, ${pack(entries)} FROM made)
      SELECT no, lane FROM made`,
  ]));
  if (!made) return "skipped";
  if (!lease) yield { due: made.lane };
}

/** Adds no row where a run is known to have that id or alias. */
function insertion(run: NewRun, lease: Creation[2]): Statement {
  const { session, tenant, labels, details, lane } = describe(run);
  const [id, userId, sessionId] = [run.id, run.userId, run.sessionId].map((text) => text && toColumn(text));
  // A child is part of work that has begun.
  const begun = lease || run.parent?.started ? 1 : 0;
  return sql`
    INSERT INTO troupe.runs (id, name, user_id, session_id, session, tenant, labels, details, created_at,
      updated_at, status, version, background, owner, expires_at, attempts, commands, lane, begun)
    SELECT ${id}, ${
    toColumn(run.name)
  }, ${userId}, ${sessionId}, ${session}, ${tenant}, ${labels}, ${details},
      ${run.createdAt}, troupe.clock(), ${lease ? "running" : "pending"}, 1, ${lease ? 0 : 1},
      ${lease?.owner ?? null}, troupe.clock() + ${Math.ceil(lease?.ttlMs ?? 0)}, ${
    lease ? 1 : 0
  }, 0, ${lane}, ${begun}
    WHERE NOT EXISTS (SELECT 1 FROM troupe.run_ids WHERE id = ${id})`;
}

function labelsOf({ labels = {} }: NewRun): string[] {
  return Object.entries(labels).map(([key, value]) => keyOf(key, value));
}
