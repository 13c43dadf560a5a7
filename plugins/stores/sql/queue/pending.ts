// What the queue reads of the runs. A pending run is in its lane, or else `held_by` says what keeps it out.

import type { ConcurrencyLimit } from "../../../../core/contracts/store.ts";
import { type Counted, Room } from "../../../queue/room.ts";
import { fromColumn } from "../columns.ts";
import type { RunRow } from "../runs.ts";
import { all, join, one, type Script } from "../script.ts";
import { IS_PENDING } from "../tables.ts";

export const PENDING = `FROM troupe.runs WHERE ${IS_PENDING}`;
export const IN_LANES = `${PENDING} AND held_by = ''`;
export const IN_ORDER = "ORDER BY begun DESC, no";

export type CountedRow = Pick<RunRow, "name" | "user_id" | "labels">;

export function* anyPending(): Script<boolean> {
  return (yield* one(join([`SELECT held_by ${PENDING} ORDER BY held_by LIMIT 1`]))) !== undefined;
}

export function lanesWithRuns(): Script<string[]> {
  return distinct("lane", IN_LANES);
}

export function keysThatHold(): Script<string[]> {
  return distinct("held_by", PENDING);
}

/** Leaps through the index from each value to the next, where DISTINCT would read every run. */
function* distinct(column: string, from: string): Script<string[]> {
  const after = (value: string): string =>
    `SELECT (SELECT ${column} ${from} AND ${column} > ${value} ORDER BY ${column} LIMIT 1)`;
  const rows = yield* all<{ value: string }>(join([`
    WITH RECURSIVE found (value) AS (${after("''")} UNION ALL ${
    after("value")
  } FROM found WHERE value IS NOT NULL)
    SELECT value FROM found WHERE value IS NOT NULL`]));
  return rows.map(({ value }) => value);
}

export function* roomUnder(limits: readonly ConcurrencyLimit[]): Script<Room> {
  const atWork = "SELECT name, user_id, labels FROM troupe.runs WHERE status = 'running' AND background = 1";
  return new Room(limits, limits.length ? (yield* all<CountedRow>(join([atWork]))).map(countedOf) : []);
}

export function countedOf({ name, user_id, labels }: CountedRow): Counted {
  return {
    name: fromColumn(name),
    userId: user_id && fromColumn(user_id),
    labels: labels === null ? undefined : JSON.parse(labels),
  };
}
