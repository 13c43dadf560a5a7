import type { DatabaseSync, StatementSync } from "node:sqlite";
import { loadSqlite } from "../../../core/util/sqlite.ts";
import type { Outcome, Script, Statement } from "../sql/script.ts";

const NO_OUTCOME: Outcome = { rows: [], changes: 0 };

/** Rewrites the few things that the shared scripts say in PostgreSQL's way. */
export function translate(text: string): string {
  return text
    .replaceAll("troupe.clock()", "CAST(round(unixepoch('subsec') * 1000) AS integer)")
    .replaceAll("troupe.", "")
    .replaceAll("json_array_elements", "json_each")
    .replaceAll("json_agg", "json_group_array")
    .replaceAll("json_build_array", "json_array")
    .replace(/FOR UPDATE( SKIP LOCKED)?/g, "");
}

/** An open file that runs scripts without pausing, so that it is never locked while other code runs. */
export class Connection {
  readonly #db: DatabaseSync;
  readonly #prepared = new Map<string, { statement: StatementSync; returnsRows: boolean }>();

  /** Hears of each lane that a script makes due. Nothing that it starts can run before the commit. */
  onDue: (lane: string) => void = () => {};

  constructor(path: string) {
    this.#db = new (loadSqlite().DatabaseSync)(path);
  }

  exec(text: string): void {
    this.#db.exec(text);
  }

  run<T>(script: Script<T>): T {
    let step = script.next();
    while (!step.done) {
      const { value } = step;
      if ("due" in value) this.onDue(value.due);
      step = script.next("due" in value ? NO_OUTCOME : this.#execute(value));
    }
    return step.value;
  }

  transaction<T>(work: () => T): T {
    this.#execute({ text: "BEGIN IMMEDIATE", values: [] });
    try {
      const value = work();
      this.#execute({ text: "COMMIT", values: [] });
      return value;
    } catch (error) {
      try {
        this.exec("ROLLBACK");
      } catch {
        // After a disk's failure, SQLite has already rolled back.
      }
      throw error;
    }
  }

  /** Copies the file, as it is at one instant, over another. */
  async copyTo(path: string): Promise<void> {
    await loadSqlite().backup(this.#db, path, { rate: 2 ** 31 - 1 });
  }

  close(): void {
    this.#prepared.clear();
    this.#db.close();
  }

  #execute({ text, values }: Statement): Outcome {
    let prepared = this.#prepared.get(text);
    if (!prepared) {
      prepared = {
        statement: this.#db.prepare(translate(text)),
        returnsRows: /^\s*(SELECT|WITH|PRAGMA)|RETURNING/.test(text),
      };
      this.#prepared.set(text, prepared);
    }
    if (prepared.returnsRows) return { rows: prepared.statement.all(...values), changes: 0 };
    return { rows: [], changes: Number(prepared.statement.run(...values).changes) };
  }
}
