// An append only adds to a log, so that runs never wait for one another on a total. The log is folded in later.
// It outlives its runs, so it holds nothing that was said in them.

import type { UsageQuery, UsageRow, UsageTotal } from "../../../core/contracts/store.ts";
import { sumsOf } from "../usage.ts";
import { fromColumn, parse, toColumn } from "./columns.ts";
import { all, one, type Script, sql, type Statement } from "./script.ts";
import { addUsage, rolledUp, type Spent } from "./usage.ts";

export interface LogRow {
  readonly user_id: string | null;
  readonly name: string;
  readonly labels: string | null;
  readonly calls: string;
}

export function logging(runId: string, rows: readonly UsageRow[]): Statement {
  return sql`
    INSERT INTO troupe.usage_log (user_id, name, labels, calls)
    SELECT user_id, name, labels, ${JSON.stringify(rows)} FROM troupe.runs WHERE id = ${toColumn(runId)}`;
}

/** Reads again where a fold moved rows between its two reads. */
export function* totals(query: UsageQuery): Script<UsageTotal[]> {
  for (let before = yield* countFolds();;) {
    const report = yield* rolledUp(query);
    for (const spent of (yield* all<LogRow>(sql`SELECT * FROM troupe.usage_log`)).map(spentIn)) {
      for (const row of spent.calls) report.addCalls(spent, row, sumsOf(row));
    }
    const after = yield* countFolds();
    if (after === before) return report.totals();
    before = after;
  }
}

/** Moves rows of the log into the rollups. Resolves to whether there may be more. */
export function* fold(count: number): Script<boolean> {
  yield* lockRollups();
  const rows = yield* all<LogRow>(sql`
    DELETE FROM troupe.usage_log WHERE no IN (SELECT no FROM troupe.usage_log ORDER BY no LIMIT ${count})
    RETURNING user_id, name, labels, calls`);
  yield* addUsage(rows.map(spentIn));
  return rows.length === count;
}

/** Makes those who change the rollups take turns, and lets a reader see that one did. */
export function* lockRollups(): Script<void> {
  yield sql`UPDATE troupe.marks SET value = value + 1 WHERE name = 'folds'`;
}

export function spentIn({ user_id, name, labels, calls }: LogRow): Spent {
  return {
    userId: user_id && fromColumn(user_id),
    name: fromColumn(name),
    labels: parse(labels ?? "{}", "usage"),
    calls: parse(calls, "usage"),
  };
}

function* countFolds(): Script<number> {
  return (yield* one<{ value: number }>(sql`SELECT value FROM troupe.marks WHERE name = 'folds'`))!.value;
}
