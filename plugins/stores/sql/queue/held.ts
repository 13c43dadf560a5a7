// A run that a limit holds back leaves its lane, so that no worker passes over it twice. As that limit gets room,
// the lanes that have such runs take turns to get theirs back.

import type { ConcurrencyLimit } from "../../../../core/contracts/store.ts";
import { firstLaneAt, priorityOf } from "../../../queue/lanes.ts";
import { all, type Database, join, one, type Script, sql, type Statement } from "../script.ts";
import { IN_ORDER, keysThatHold, PENDING, roomUnder } from "./pending.ts";

/** Holds a run that a worker could not take on, until the next poll. No limit is about this key. */
export const RETURNED = "returned";

export function hold(key: string, runs: readonly { no: number }[]): Statement {
  return sql`
    UPDATE troupe.runs SET held_by = ${key} WHERE no IN (
      SELECT no FROM troupe.runs
      WHERE no IN (SELECT CAST(value ->> 'no' AS bigint) FROM json_array_elements(${
    JSON.stringify(runs, ["no"])
  })) FOR UPDATE SKIP LOCKED)`;
}

/** Lets held runs back into their lanes, for one worker. */
export class Held {
  readonly #db: Database;
  readonly #limits: readonly ConcurrencyLimit[];
  /** The lane that was last served, by key. */
  readonly #served = new Map<string, string>();

  constructor(db: Database, limits: readonly ConcurrencyLimit[]) {
    this.#db = db;
    this.#limits = limits;
  }

  /** Says whether there were any. It needs no lock, as the claim checks the limits again. */
  async release({ returnedToo }: { returnedToo: boolean }): Promise<boolean> {
    const keys = (await this.#db.read(keysThatHold)).filter((key) => returnedToo || key !== RETURNED);
    for (const key of this.#served.keys()) if (!keys.includes(key)) this.#served.delete(key);
    if (!keys.length) return false;
    const room = await this.#db.read(() => roomUnder(this.#limits));
    let released = 0;
    for (const key of keys.filter((key) => room.left(key) > 0)) {
      const script = (): Script<number> => this.#release(key, room.left(key));
      released += await this.#db.write(script, { single: true, again: script });
    }
    return released > 0;
  }

  *#release(key: string, count: number): Script<number> {
    const some = count === Infinity
      ? ""
      : join([sql`AND lane = ${yield* this.#nextLane(key)}`, IN_ORDER, sql`LIMIT ${count}`]);
    const rows = yield* all<{ lane: string }>(join([
      `UPDATE troupe.runs SET held_by = '' WHERE no IN (SELECT no ${PENDING}`,
      sql`AND held_by = ${key}`,
      some,
      "FOR UPDATE SKIP LOCKED) RETURNING lane",
    ]));
    for (const lane of new Set(rows.map(({ lane }) => lane))) yield { due: lane };
    return rows.length;
  }

  /** Goes round the lanes of the highest priority. It starts anywhere, so that short-lived workers favour none. */
  *#nextLane(key: string): Script<string | null> {
    const lastBefore = (end: string): Script<{ lane: string } | undefined> =>
      one(
        join([
          `SELECT lane ${PENDING}`,
          sql`AND held_by = ${key} AND lane < ${end} ORDER BY lane DESC LIMIT 1`,
        ]),
      );
    const top = (yield* lastBefore("9"))?.lane;
    if (!top) return null;
    const first = firstLaneAt(priorityOf(top));
    const next = (yield* lastBefore(this.#served.get(key) ?? first + crypto.randomUUID().slice(0, 8)))?.lane;
    this.#served.set(key, next?.startsWith(first) ? next : top);
    return this.#served.get(key)!;
  }
}
