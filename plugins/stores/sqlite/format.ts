import { StoreError } from "../../../core/data/errors.ts";
import { tooNew } from "../rules.ts";
import { one, sql } from "../sql/script.ts";
import { FORMAT, tables } from "../sql/tables.ts";
import { type Connection, translate } from "./connection.ts";
import { MEMORY_INDEX } from "./memory_index.ts";
import { TURNS } from "./turns.ts";

/** "TRUP", in the file's header. */
const APPLICATION_ID = 0x54525550;

/** Checking reads the whole file, so in a larger one damage is found by the statement that meets it. */
const MOST_PAGES_TO_CHECK = 1024;

export const RISING_KEY = "integer PRIMARY KEY";

interface Header {
  readonly application_id: number;
  readonly user_version: number;
  readonly page_count: number;
  readonly tables: number;
}

/** Makes the tables of an empty file, and refuses a newer or another program's before writing to it. */
export function prepare(connection: Connection, path: string): void {
  const header = inspect(connection, path);
  if (header.tables && header.page_count <= MOST_PAGES_TO_CHECK) checkPages(connection);
  connection.exec(`
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA fullfsync = ON;
    PRAGMA foreign_keys = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA journal_size_limit = 8388608;`);
  if (header.user_version) return;
  connection.transaction(() => {
    // Another process may have made the tables before we had the lock.
    if (formatOf(connection, path)) return;
    connection.exec(`${translate(tables(RISING_KEY))} ${MEMORY_INDEX} ${TURNS.join(";")};
      PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT}`);
  });
}

export function formatOf(connection: Connection, path: string): number {
  return inspect(connection, path).user_version;
}

export function foreign(path: string): StoreError {
  return new StoreError(`The file ${path} is not a Troupe store, and was left as it is. Name another file.`);
}

function inspect(connection: Connection, path: string): Header {
  const header = connection.run(one<Header>(sql`
    SELECT *, (SELECT count(*) FROM sqlite_schema) AS tables
    FROM pragma_application_id, pragma_user_version, pragma_page_count`))!;
  const empty = !header.application_id && !header.user_version && !header.tables;
  if (!empty && header.application_id !== APPLICATION_ID) throw foreign(path);
  if (header.user_version > FORMAT) throw tooNew(path, header.user_version, FORMAT);
  return header;
}

function checkPages(connection: Connection): void {
  const { verdict } = connection.run(one<{ verdict: string }>(sql`
    SELECT quick_check AS verdict FROM pragma_quick_check`))!;
  if (verdict !== "ok") throw new Error(`corrupt: ${verdict.split("\n", 2).at(-1)}`);
}
