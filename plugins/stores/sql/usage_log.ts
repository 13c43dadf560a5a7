// An append only adds to a log, so that runs never wait for one another on a total. The log is folded in later.

import type { NewRun, UsageRow } from "../../../core/contracts/store.ts";
import type { RecordedEvents } from "../../../core/data/events.ts";
import { fromColumn, parse, toColumn } from "./columns.ts";
import { isPacked } from "./journal_rows.ts";
import { all, one, type Script, sql, type Statement } from "./script.ts";
import { ALL_COUNTED } from "./tables.ts";
import { addUsage, type Spent } from "./usage.ts";

interface LogRow {
  readonly user_id: string | null;
  readonly name: string;
  readonly details: string | null;
  readonly calls: string;
}

export function logging(runId: string, rows: readonly UsageRow[]): Statement {
  return sql`
    INSERT INTO troupe.usage_log (user_id, name, details, calls)
    SELECT user_id, name, (SELECT details FROM troupe.run_details WHERE run = no), ${JSON.stringify(rows)}
    FROM troupe.runs WHERE id = ${toColumn(runId)}`;
}

/** Whether the totals lack anything. */
export function* isBehind(): Script<boolean> {
  const behind = yield* one(sql`
    SELECT 1 FROM troupe.progress
    WHERE name = 'usage' AND (value < ${ALL_COUNTED} OR (SELECT min(no) FROM troupe.usage_log) IS NOT NULL)`);
  return behind !== undefined;
}

/** Moves rows of the log into the totals, and resolves to whether there may be more. */
export function* fold(count: number): Script<boolean> {
  yield* lockTotals();
  const rows = yield* all<LogRow>(sql`
    DELETE FROM troupe.usage_log WHERE no IN (SELECT no FROM troupe.usage_log ORDER BY no LIMIT ${count})
    RETURNING user_id, name, details, calls`);
  yield* addUsage(spentIn(rows, (calls) => parse<UsageRow[]>(calls, "usage")));
  return rows.length === count;
}

/** Counts the next runs of format 1 from their journals, and resolves to whether there may be more. */
export function* countOlderRuns(count: number): Script<boolean> {
  const counted = yield* lockTotals();
  const next = yield* all<{ no: number }>(sql`
    SELECT no FROM troupe.runs WHERE no > ${counted} ORDER BY no LIMIT ${count}`);
  yield* countJournals(next.map(({ no }) => no));
  const more = next.length === count;
  yield sql`UPDATE troupe.progress SET value = ${more ? next.at(-1)!.no : ALL_COUNTED} WHERE name = 'usage'`;
  return more;
}

/** Makes those who change totals take turns. Resolves to the number of the last run that `countOlderRuns` did. */
export function* lockTotals(): Script<number> {
  const row = yield* one<{ value: number }>(
    sql`SELECT value FROM troupe.progress WHERE name = 'usage' FOR UPDATE`,
  );
  return row!.value;
}

/** Counts the rows that format 1 wrote. A run's first row has calls only where a fork or an import copied them. */
export function* countJournals(runs: readonly number[]): Script<void> {
  if (!runs.length) return;
  const rows = yield* all<LogRow>(sql`
    SELECT user_id, name, (SELECT details FROM troupe.run_details WHERE run = no) AS details, entries AS calls
    FROM troupe.runs JOIN troupe.journal ON run = no
    WHERE no IN (SELECT CAST(value ->> 0 AS bigint) FROM json_array_elements(${
    JSON.stringify(runs.map((no) => [no]))
  }))
      AND first_seq > 1 AND entries LIKE '[%"model.completed"%'`);
  yield* addUsage(spentIn(rows, callsIn));
}

function spentIn(rows: readonly LogRow[], read: (calls: string) => UsageRow[]): Spent[] {
  // No column holds a line break.
  const alike = Map.groupBy(
    rows,
    ({ user_id, name, details }) => `${user_id === null}\n${user_id}\n${name}\n${details}`,
  );
  return Array.from(alike.values(), (group) => {
    const [{ user_id, name, details }] = group;
    const labels = details ? parse<Partial<NewRun>>(details, "usage").labels : undefined;
    const calls = group.flatMap((row) => read(row.calls));
    return { userId: user_id && fromColumn(user_id), name: fromColumn(name), labels: labels ?? {}, calls };
  });
}

/** A damaged row counts for nothing, so that its run can still be removed. */
function callsIn(entries: string): UsageRow[] {
  try {
    const calls = parse<unknown[]>(entries, "usage").filter(isPacked).filter(([, type]) =>
      type === "model.completed"
    );
    return calls.map(([time, , , data]) => {
      const { model, usage: { inputTokens, outputTokens }, costUsd } =
        data as RecordedEvents["model.completed"];
      return {
        model: String(model),
        day: time.slice(0, 10),
        modelCalls: 1,
        inputTokens,
        outputTokens,
        costUsd,
      };
    });
  } catch {
    return [];
  }
}
