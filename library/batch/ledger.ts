import { rmSync } from "node:fs";
import type { RunStatus } from "../../core/data/result.ts";
import type { Item } from "../../core/rows/row.ts";
import { all, sql, type Statement } from "../../plugins/stores/sql/script.ts";
import type { Connection } from "../../plugins/stores/sqlite/connection.ts";
import { explain, openLedgerFile } from "./ledger_file.ts";

/** An item of the input, with what is known of its latest run. */
export interface LedgerItem {
  readonly place: number;
  /** A hash of all that the item asks, so that a changed item is a new one. */
  readonly key: string;
  readonly item: Item & { readonly id: string | number };
  readonly runId: string | null;
  /** What the ledger has counted for that run. */
  readonly cost: number | null;
  /** As JSON on the wire. */
  readonly result: string | null;
}

const PAGE = 32;

/** A batch's items, runs and spending, in a SQLite file beside its output, so that none of it is in memory. */
export class Ledger {
  readonly batchId: string;
  readonly #path: string;
  readonly #file: Connection;

  constructor(out: string) {
    this.#path = `${out}.ledger`;
    this.#file = openLedgerFile(this.#path, out);
    this.batchId = this.#query<{ id: string }>(sql`SELECT id FROM batch`)[0].id;
  }

  /** Empties the list of items for `fill`, and commits all that it adds at once. */
  async relist(fill: () => Promise<void>): Promise<void> {
    for (const step of [sql`BEGIN`, sql`DELETE FROM items`, sql`DELETE FROM copies`]) this.#query(step);
    await fill();
    this.#query(sql`COMMIT`);
  }

  /** Adds an item, unless its id is taken: then it gives the line that has it. */
  add({ place, key, item }: Pick<LedgerItem, "place" | "key" | "item">, line: number): number | undefined {
    const id = JSON.stringify(String(item.id));
    const added = this.#query(sql`
      INSERT INTO items VALUES (${place}, ${id}, ${line}, ${key}, ${JSON.stringify(item)})
      ON CONFLICT (id) DO NOTHING RETURNING place`);
    if (added.length) return undefined;
    return this.#query<{ line: number }>(sql`SELECT line FROM items WHERE id = ${id}`)[0].line;
  }

  /** Counts one more item with this content. */
  countCopy(content: string): number {
    return this.#query<{ count: number }>(sql`
      INSERT INTO copies VALUES (${content}, 1) ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count`)[
      0
    ]
      .count;
  }

  /** The items, in order. They are read one by one, as each may take megabytes. */
  *items(which: "all" | "unfinished"): Generator<LedgerItem> {
    for (let after = 0;;) {
      const [row] = this.#query<Omit<LedgerItem, "item"> & { item: string }>(sql`
        SELECT place, key, item, run_id AS runId, cost, result FROM items LEFT JOIN runs USING (key)
        WHERE place > ${after} AND (${which} = 'all' OR status IS NOT 'completed') ORDER BY place LIMIT 1`);
      if (!row) return;
      after = row.place;
      yield { ...row, item: JSON.parse(row.item) };
    }
  }

  /** The runs that may have gone on since they were last seen, whether or not their items are still listed. */
  *openRuns(): Generator<{ key: string; runId: string }> {
    for (let after = "", full = true; full;) {
      const page = this.#query<{ key: string; runId: string }>(sql`
        SELECT key, run_id AS runId FROM runs WHERE key > ${after} AND status <> 'completed'
        ORDER BY key LIMIT ${PAGE}`);
      yield* page;
      [after, full] = [page.at(-1)?.key ?? "", page.length === PAGE];
    }
  }

  knows(key: string): boolean {
    return this.#query(sql`SELECT 1 FROM runs WHERE key = ${key}`).length > 0;
  }

  /** Gives an item a new run. What an earlier one cost stays counted. */
  begin(key: string, runId: string): void {
    this.#query(sql`
      INSERT INTO runs (key, run_id, status, cost) VALUES (${key}, ${runId}, 'running', 0)
      ON CONFLICT DO UPDATE SET run_id = excluded.run_id, status = 'running', result = NULL, cost = 0,
        earlier_cost = earlier_cost + coalesce(cost, 0)`);
  }

  charge(key: string, costUsd: number | null): void {
    this.#query(sql`UPDATE runs SET cost = cost + ${costUsd} WHERE key = ${key}`);
  }

  /** Replaces what is counted for an item's run with what its journal says. */
  recount(key: string, costUsd: number | null): void {
    this.#query(sql`UPDATE runs SET cost = ${costUsd} WHERE key = ${key}`);
  }

  /** Notes where an item's run stands, and all that this run has cost. */
  settle(key: string, status: RunStatus, costUsd: number | null, wire: unknown): void {
    const result = JSON.stringify(wire);
    this.#query(sql`
      UPDATE runs SET status = ${status}, cost = ${costUsd}, result = ${result} WHERE key = ${key}`);
  }

  /** `unpriced` counts the runs whose cost is unknown, and so is not in the sum. */
  totals(): { total: number; completed: number; costUsd: number; unpriced: number } {
    return this.#query<ReturnType<Ledger["totals"]>>(sql`
      SELECT (SELECT count(*) FROM items) AS total,
        (SELECT count(*) FROM items JOIN runs USING (key) WHERE status = 'completed') AS completed,
        total(cost) + total(earlier_cost) AS costUsd, count(*) - count(cost) AS unpriced
      FROM runs`)[0];
  }

  markPublished(): void {
    this.#query(sql`UPDATE batch SET published = 1`);
  }

  /** Unlocks the file. One that knows of no run is removed. */
  close(): void {
    let unused = false;
    try {
      unused = !this.#query(sql`SELECT 1 FROM runs LIMIT 1`).length;
    } finally {
      this.#file.close();
    }
    if (unused) rmSync(this.#path, { force: true });
  }

  #query<Row>(statement: Statement): Row[] {
    try {
      return this.#file.run(all<Row>(statement));
    } catch (error) {
      throw explain(this.#path, error);
    }
  }
}
