import { StoreError } from "../../../core/data/errors.ts";
import { tooNew } from "../rules.ts";
import { one, sql } from "../sql/script.ts";
import { firstTables, MARK_SESSION, secondTables, THIRD_TABLES } from "../sql/tables.ts";
import { type Connection, translate } from "./connection.ts";

/** "TRUP", in the file's header. */
const APPLICATION_ID = 0x54525550;

/** Checking reads the whole file, so in a larger one damage is found by the statement that meets it. */
const MOST_PAGES_TO_CHECK = 1024;

/** Each takes the file one format further. Add to the list, and never change what is in it. */
const MIGRATIONS: readonly string[] = [
  `${translate(firstTables("integer PRIMARY KEY"))}
    CREATE VIRTUAL TABLE memory_index USING fts5(scope, terms, content=memories, content_rowid=no, tokenize=ascii);
    CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
      INSERT INTO memory_index (rowid, scope, terms) VALUES (new.no, new.scope, new.terms);
    END;
    CREATE TRIGGER memory_removed AFTER DELETE ON memories BEGIN
      INSERT INTO memory_index (memory_index, rowid, scope, terms) VALUES ('delete', old.no, old.scope, old.terms);
    END;
    CREATE TRIGGER memory_replaced AFTER UPDATE ON memories BEGIN
      INSERT INTO memory_index (memory_index, rowid, scope, terms) VALUES ('delete', old.no, old.scope, old.terms);
      INSERT INTO memory_index (rowid, scope, terms) VALUES (new.no, new.scope, new.terms);
    END;`,
  translate(`${secondTables("integer PRIMARY KEY")}
    CREATE TRIGGER session_added AFTER INSERT ON sessions BEGIN ${MARK_SESSION}; END;
    CREATE TRIGGER session_replaced AFTER UPDATE ON sessions BEGIN ${MARK_SESSION}; END;`),
  translate(THIRD_TABLES),
];

interface Header {
  readonly application_id: number;
  readonly user_version: number;
  readonly page_count: number;
  readonly tables: number;
}

/** Brings an empty or older file up to this format, and refuses any other before writing to it. */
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
  if (header.user_version === MIGRATIONS.length) return;
  connection.transaction(() => {
    // Another process may have migrated it before we had the lock.
    for (const migration of MIGRATIONS.slice(inspect(connection, path).user_version)) {
      connection.exec(migration);
    }
    connection.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${MIGRATIONS.length}`);
  });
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
  if (header.user_version > MIGRATIONS.length) throw tooNew(path, header.user_version, MIGRATIONS.length);
  return header;
}

function checkPages(connection: Connection): void {
  const { verdict } = connection.run(one<{ verdict: string }>(sql`
    SELECT quick_check AS verdict FROM pragma_quick_check`))!;
  if (verdict !== "ok") throw new Error(`corrupt: ${verdict.split("\n", 2).at(-1)}`);
}
