import type { Entry, NewRun, UsageRow } from "../../../core/contracts/store.ts";
import { StoreError } from "../../../core/data/errors.ts";
import type { RunResult } from "../../../core/data/result.ts";
import { tenantOf } from "../../../core/data/tenant.ts";
import { needsPerson } from "../../../core/engine/wait_kinds.ts";
import { upgradeCommands, upgradeEntries } from "../../../core/upgrade/mod.ts";
import { damaged, fromColumn, parse } from "../sql/columns.ts";
import * as journal from "../sql/journal.ts";
import { type JournalRow, unpack } from "../sql/journal_rows.ts";
import { describe, type RunRow } from "../sql/runs.ts";
import { all, one, type Script, sql } from "../sql/script.ts";
import { addUsage } from "../sql/usage.ts";
import { addClue, dayOf } from "./clues.ts";
import { forEachRow, unlessDamaged } from "./rows.ts";

type Run = Omit<NewRun, "createdAt"> & Pick<RunRow, "no" | "status">;

interface ModelCall {
  readonly model: string;
  readonly usage: Pick<UsageRow, "inputTokens" | "outputTokens">;
  readonly costUsd: number | null;
}

const REMEMBERED = /^Remembered, with the id (\S+)\.$/;

export function* upgradeRuns(): Script<void> {
  // Format 2 counted the usage of format 1's runs when it was first asked for any, and noted how far it had come.
  const counted = yield* one<{ value: number }>(
    sql`DELETE FROM troupe.marks WHERE name = 'usage' RETURNING value`,
  );
  yield* forEachRow<RunRow>(
    "runs",
    {},
    (row) => unlessDamaged(upgradeRun(row, row.no <= (counted?.value ?? 0))),
  );
}

function* upgradeRun(row: RunRow, isCounted: boolean): Script<void> {
  const run: Run = {
    ...parse<Partial<NewRun>>(row.details ?? "{}", "run"),
    no: row.no,
    status: row.status,
    id: fromColumn(row.id),
    name: fromColumn(row.name),
    userId: row.user_id && fromColumn(row.user_id),
    sessionId: row.session_id && fromColumn(row.session_id),
  };
  const { session, tenant, labels, details, lane } = describe(run);
  yield sql`
    UPDATE troupe.runs SET session = ${session}, tenant = ${tenant}, labels = ${labels}, details = ${details},
      lane = ${lane}
    WHERE no = ${run.no}`;
  yield* addClue(run.userId, dayOf(row.created_at), tenantOf(run));
  yield* upgradeJournal(run, isCounted);
  yield* upgradeItsCommands(run);
  if (row.result && needsPerson(parse<RunResult>(row.result, "result"))) {
    yield sql`UPDATE troupe.runs SET needs_person = 1 WHERE no = ${run.no}`;
  }
}

function* upgradeJournal(run: Run, isCounted: boolean): Script<void> {
  const rows = yield* all<JournalRow>(
    sql`SELECT * FROM troupe.journal WHERE run = ${run.no} ORDER BY first_seq`,
  );
  const appends: Entry[][] = [];
  for (const row of rows) appends.push(yield* unpack(row, "journal"));
  const entries = appends.flat();
  if (entries.some(({ seq }, index) => seq !== index + 1)) throw damaged("journal");

  // Format 2 began each row with a space, and counted it as it wrote. A first row has only calls that a fork copied.
  const uncounted = appends.filter((_, index) => !isCounted && index > 0 && rows[index].entries[0] !== " ");
  yield* addUsage([{ ...run, labels: run.labels ?? {}, calls: uncounted.flat().flatMap(callsIn) }]);
  for (const id of entries.flatMap(memoriesIn)) yield* addClue(run.userId, id, tenantOf(run));

  yield sql`DELETE FROM troupe.journal WHERE run = ${run.no}`;
  yield* journal.begin(run.no, run.id, upgraded(run.id, entries));
}

function upgraded(runId: string, entries: readonly Entry[]): Entry[] {
  try {
    return upgradeEntries(runId, entries);
  } catch (cause) {
    const advice = "Delete that run with the release that wrote it, and try again. Nothing was changed.";
    throw new StoreError(`The journal of run "${runId}" cannot be upgraded. ${advice}`, { cause });
  }
}

function* upgradeItsCommands({ no, status }: Run): Script<void> {
  const rows = yield* all<{ id: string; command: string }>(sql`
    SELECT id, command FROM troupe.commands WHERE run = ${no} ORDER BY place`);
  const commands = upgradeCommands(rows.map(({ command }) => parse(command, "command")), status);
  for (const [index, { id }] of rows.entries()) {
    yield sql`UPDATE troupe.commands SET command = ${
      JSON.stringify(commands[index])
    } WHERE run = ${no} AND id = ${id}`;
  }
}

function callsIn({ type, time, data }: Entry): UsageRow[] {
  if (type !== "model.completed") return [];
  const { model, usage: { inputTokens, outputTokens }, costUsd } = data as ModelCall;
  return [{ model, day: dayOf(time), modelCalls: 1, inputTokens, outputTokens, costUsd }];
}

/** The id of the memory that a call of `remember` made, or found already there. */
function memoriesIn({ type, data }: Entry): string[] {
  const { tool, content } = data as { tool?: string; content?: unknown };
  return type === "tool.completed" && tool === "remember"
    ? REMEMBERED.exec(String(content))?.slice(1) ?? []
    : [];
}
