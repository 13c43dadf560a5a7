import type { AppendOptions, Cursors, Timer, Timers } from "../../../core/contracts/store.ts";
import { timerTime } from "../rules.ts";
import { fromColumn, keyOf, toColumn, toLimit, whoseKey } from "./columns.ts";
import { all, change, type Database, one, type Script, sql } from "./script.ts";

interface TimerRow {
  readonly run: number;
  readonly run_id: string;
  readonly id: string;
  readonly name: string;
  readonly due_at: number;
  readonly attempts: number;
}

export function* addTimers(runId: string, timers: NonNullable<AppendOptions["timers"]>): Script<void> {
  for (const { name, at } of timers) {
    yield sql`
      INSERT INTO troupe.timers
      SELECT no, ${keyOf(null, name)}, ${toColumn(name)}, ${timerTime(at)}, 0 FROM troupe.runs
      WHERE id = ${toColumn(runId)} ON CONFLICT DO NOTHING`;
  }
}

export function timersIn(db: Database): Timers {
  return {
    async take(limit, holdMs): Promise<Timer[]> {
      await db.ready();
      // An idle worker only reads, and so takes no lock.
      const due = sql`SELECT 1 WHERE (SELECT min(due_at) FROM troupe.timers) <= troupe.clock()`;
      const script = (): Script<Timer[]> => take(limit, holdMs);
      return await db.read(() => one(due)) ? db.write(script, { again: script }) : [];
    },
    set({ runId, name }, at): Promise<void> {
      function* set(): Script<void> {
        const [run, id] = [toColumn(runId), keyOf(null, name)];
        yield at === null
          ? sql`DELETE FROM troupe.timers WHERE run = (SELECT no FROM troupe.runs WHERE id = ${run}) AND id = ${id}`
          : sql`
            UPDATE troupe.timers SET due_at = ${timerTime(at)}
            WHERE run = (SELECT no FROM troupe.runs WHERE id = ${run}) AND id = ${id}`;
      }
      return db.write(set, { single: true, again: set });
    },
  };
}

function* take(limit: number, holdMs: number): Script<Timer[]> {
  // PostgreSQL uses the index only where the clock is read once, in a subquery.
  const rows = yield* all<TimerRow>(sql`
    SELECT *, (SELECT runs.id FROM troupe.runs WHERE no = run) AS run_id FROM troupe.timers
    WHERE due_at <= (SELECT troupe.clock()) ORDER BY due_at LIMIT ${toLimit(limit)} FOR UPDATE SKIP LOCKED`);
  for (const { run, id } of rows) {
    yield sql`
      UPDATE troupe.timers SET due_at = troupe.clock() + ${timerTime(holdMs)}, attempts = attempts + 1
      WHERE run = ${run} AND id = ${id}`;
  }
  return rows.map((row) => ({
    runId: fromColumn(row.run_id),
    name: fromColumn(row.name),
    at: row.due_at,
    attempts: row.attempts + 1,
  }));
}

export function cursorsIn(db: Database): Cursors {
  return {
    async get(name): Promise<string | undefined> {
      const select = sql`SELECT value FROM troupe.cursors WHERE id = ${keyOf(null, name)}`;
      const row = await db.read(() => one<{ value: string }>(select));
      return row && fromColumn(row.value);
    },
    async swap(name, expected, value, keepUntil, tenant): Promise<boolean> {
      const [id, column, until] = [keyOf(null, name), toColumn(value), keepUntil ?? null];
      const whose = tenant === undefined ? null : whoseKey({ userId: null, tenant });
      const swap = expected === undefined
        ? sql`INSERT INTO troupe.cursors VALUES (${id}, ${column}, ${until}, ${whose}) ON CONFLICT DO NOTHING`
        : sql`UPDATE troupe.cursors SET value = ${column}, keep_until = ${until}
          WHERE id = ${id} AND value = ${toColumn(expected)}`;
      const isMade = sql`SELECT 1 FROM troupe.cursors WHERE id = ${id} AND value = ${column}`;
      function* again(): Script<number> {
        return (yield* change(swap)) || (yield* all(isMade)).length;
      }
      return await db.write(() => change(swap), { single: true, again }) > 0;
    },
  };
}
