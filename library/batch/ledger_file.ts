import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, StoreError } from "../../core/data/errors.ts";
import { one, sql } from "../../plugins/stores/sql/script.ts";
import { Connection } from "../../plugins/stores/sqlite/connection.ts";
import { isLocked } from "../../plugins/stores/sqlite/failures.ts";

/** "TRB1": a Troupe batch, in its first format. */
const FORMAT = 0x54524231;

const TABLES = `
  PRAGMA application_id = ${FORMAT};
  CREATE TABLE batch (id text NOT NULL, published integer NOT NULL);
  CREATE TABLE runs (
    key text PRIMARY KEY, run_id text NOT NULL, status text NOT NULL, result text, cost real,
    earlier_cost real NOT NULL DEFAULT 0
  );
  CREATE TABLE items (
    place integer PRIMARY KEY, id text NOT NULL UNIQUE, line integer NOT NULL, key text NOT NULL, item text NOT NULL
  );
  CREATE TABLE copies (content text PRIMARY KEY, count integer NOT NULL) WITHOUT ROWID;`;

/**
 * Opens the ledger beside an output, and locks it until it is closed or the process dies. An output that was
 * written and is now gone was removed on purpose, so a new batch begins.
 */
export function openLedgerFile(path: string, out: string): Connection {
  let file: Connection | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true });
    if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
    file = new Connection(path);
    file.exec("PRAGMA locking_mode = EXCLUSIVE");
    prepare(file, !existsSync(out));
    // The batch's id is on disk by now. All that follows from it can be found again in the store.
    file.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    return file;
  } catch (error) {
    file?.close();
    throw explain(path, error);
  }
}

function prepare(file: Connection, outputIsGone: boolean): void {
  file.transaction(() => {
    const { application_id: format } = file.run(one<{ application_id: number }>(sql`
      SELECT * FROM pragma_application_id`))!;
    if (format !== FORMAT && file.run(one(sql`SELECT 1 FROM sqlite_schema`))) {
      throw new Error("it belongs to another program or a newer Troupe");
    }
    if (format !== FORMAT) file.exec(TABLES);
    if (outputIsGone && file.run(one(sql`SELECT 1 FROM batch WHERE published`))) {
      file.exec("DELETE FROM batch; DELETE FROM runs");
    }
    const id = randomBytes(4).toString("hex");
    file.run(one(sql`INSERT INTO batch SELECT ${id}, 0 WHERE NOT EXISTS (SELECT 1 FROM batch)`));
  });
}

export function explain(path: string, cause: unknown): StoreError {
  if (isLocked(cause)) {
    return new StoreError(`Another batch is using ${path}. Let it end, or name another output.`, {
      code: "conflict",
    });
  }
  return new StoreError(
    `Cannot keep the batch's progress in ${path} (${messageOf(cause)}). Mend that, or name another output.`,
    { cause },
  );
}
