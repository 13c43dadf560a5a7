import { Damaged } from "../sql/columns.ts";
import { all, join, type Script, sql } from "../sql/script.ts";

const PAGE = 100;

/** Goes through the rows of a table that meet a condition, a few at a time, by a column that is unique. */
export function* forEachRow<Row>(
  table: string,
  { key = "no", where = "TRUE" }: { key?: string; where?: string },
  visit: (row: Row) => Script<void>,
): Script<void> {
  let last: Record<string, string | number> | undefined;
  for (;;) {
    const rows = yield* all<typeof last>(join([
      `SELECT * FROM troupe.${table} WHERE ${where}`,
      last ? join([`AND ${key} >`, sql`${last[key]}`]) : "",
      `ORDER BY ${key} LIMIT ${PAGE}`,
    ]));
    for (const row of rows) yield* visit(row as Row);
    if (rows.length < PAGE) return;
    last = rows.at(-1);
  }
}

/** A damaged record is left as it is, so that it keeps nothing else from being upgraded, and can still be deleted. */
export function* unlessDamaged(script: Script<void>): Script<void> {
  try {
    yield* script;
  } catch (error) {
    if (!(error instanceof Damaged)) throw error;
  }
}
