import type { Command, RunChange, RunRecord } from "../../../core/contracts/store.ts";
import { isActive, runMissing } from "../rules.ts";
import { auditing } from "./audit.ts";
import { parse, toColumn } from "./columns.ts";
import { RETURNED } from "./queue/held.ts";
import { get, isLive, lock, RECORD, recordOf, type RunRow } from "./runs.ts";
import { all, join, one, type Script, sql, type Statement } from "./script.ts";
import { requireIdle } from "./sessions.ts";

/** The count of commands is on the run's row, so that an owner who locks it to leave cannot miss one. */
export function* update(runId: string, change: RunChange): Script<RunRecord | "stale" | "repeated"> {
  const { version, command, alias, audit, to } = change;
  const run = yield* lock(runId);
  if (!run) throw runMissing(runId);
  if (yield* isRepeated(run, change)) return "repeated";
  if (run.version !== version || (to && to !== "returned" && isLive(run))) return "stale";
  if (to && !isActive(run.status)) yield* requireIdle(run.session);
  if (alias !== undefined) yield sql`INSERT INTO troupe.run_ids VALUES (${toColumn(alias)}, ${run.no})`;
  if (audit) yield auditing(audit);
  if (command) {
    yield sql`
      INSERT INTO troupe.commands
      VALUES (${run.no}, ${toColumn(command.id)}, ${run.commands}, ${JSON.stringify(command)})`;
  }
  const updated = yield* one<RunRow>(
    join([changing(change), sql`WHERE no = ${run.no}`, `RETURNING ${RECORD}`]),
  );
  if (to === "pending") yield { due: run.lane };
  return recordOf(updated!);
}

/** For a run that has not ended, and a change that is neither stale nor repeated. */
export function* updateAtOnce(runId: string, change: RunChange): Script<RunRecord | "skipped"> {
  const { version, command, to, ...more } = change;
  if (Object.values(more).some((value) => value !== undefined)) return "skipped";
  const commandId = command ? toColumn(command.id) : null;
  const updated = yield* one<RunRow>(join([
    "WITH changed AS (",
    changing(change),
    sql`WHERE id = ${toColumn(runId)} AND version = ${version} AND status IN ('pending', 'running', 'waiting')
      AND NOT EXISTS (SELECT FROM troupe.commands WHERE run = no AND commands.id = ${commandId})`,
    to ? "AND (owner IS NULL OR expires_at <= troupe.clock())" : "",
    `RETURNING ${RECORD})`,
    command
      ? sql`, added AS (
        INSERT INTO troupe.commands SELECT no, ${commandId}, commands - 1, ${
        JSON.stringify(command)
      } FROM changed)`
      : "",
    "SELECT * FROM changed",
  ]));
  if (updated && to === "pending") yield { due: updated.lane };
  return updated ? recordOf(updated) : "skipped";
}

function changing({ command, to }: RunChange): Statement {
  return join([
    sql`UPDATE troupe.runs SET commands = commands + ${command ? 1 : 0}`,
    to ? join([", version = version + 1, updated_at = troupe.clock(),", moveTo(to)]) : "",
  ]);
}

/** For where the reply to an update was lost. */
export function* updateUnlessUpdated(runId: string, change: RunChange): ReturnType<typeof update> {
  const run = yield* lock(runId);
  return run && (yield* isMade(run, change)) ? (yield* get(runId))! : yield* update(runId, change);
}

function* isMade({ no, owner }: RunRow, { command, to }: RunChange): Script<boolean> {
  if (typeof to === "object") return owner === to.owner;
  const stored = command && (yield* one(sql`
    SELECT 1 FROM troupe.commands
    WHERE run = ${no} AND id = ${toColumn(command.id)} AND command = ${JSON.stringify(command)}`));
  return stored !== undefined;
}

function* isRepeated({ no }: RunRow, { command, alias }: RunChange): Script<boolean> {
  const lookups = [
    command && sql`SELECT 1 FROM troupe.commands WHERE run = ${no} AND id = ${toColumn(command.id)}`,
    alias !== undefined && sql`SELECT 1 FROM troupe.run_ids WHERE id = ${toColumn(alias)}`,
  ];
  for (const lookup of lookups) if (lookup && (yield* one(lookup))) return true;
  return false;
}

export function moveTo(to: NonNullable<RunChange["to"]>): Statement {
  if (to === "pending") return sql`status = 'pending', background = 1, owner = NULL`;
  if (to === "returned") {
    return sql`status = 'pending', owner = NULL, attempts = attempts - 1, held_by = ${RETURNED}`;
  }
  return sql`
    status = 'running', result = NULL, attempts = attempts + 1, begun = 1, held_by = '',
    owner = ${to.owner}, expires_at = troupe.clock() + ${Math.ceil(to.ttlMs)}`;
}

export function* commandsAfter(runId: string, count: number): Script<Command[]> {
  const rows = yield* all<{ command: string }>(sql`
    SELECT command FROM troupe.runs JOIN troupe.commands ON run = no
    WHERE runs.id = ${toColumn(runId)} AND place >= ${count} ORDER BY place`);
  return rows.map(({ command }) => parse<Command>(command, `command of run "${runId}"`));
}
