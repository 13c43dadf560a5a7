import { priorityOf, type Turns } from "../../queue/lanes.ts";
import { all, change, type Database, sql } from "../sql/script.ts";

export const TURNS: readonly string[] = [
  "CREATE TABLE turns (no integer PRIMARY KEY, lane text NOT NULL UNIQUE, priority integer NOT NULL)",
  "CREATE INDEX turns_in_order ON turns (priority DESC, no)",
];

/** What pg-boss does on PostgreSQL. */
export function turnsIn(db: Database): Turns {
  return {
    async add(lanes): Promise<void> {
      const pairs = JSON.stringify(lanes.map((lane) => [lane, priorityOf(lane)]));
      const insert =
        sql`INSERT OR IGNORE INTO turns SELECT NULL, value ->> 0, value ->> 1 FROM json_each(${pairs})`;
      await db.write(() => change(insert), { single: true });
    },
    async take(count): Promise<string[]> {
      const remove = sql`
        DELETE FROM turns WHERE no IN (SELECT no FROM turns ORDER BY priority DESC, no LIMIT ${count})
        RETURNING lane`;
      const rows = await db.write(() => all<{ lane: string }>(remove), { single: true });
      return rows.map(({ lane }) => lane);
    },
  };
}
