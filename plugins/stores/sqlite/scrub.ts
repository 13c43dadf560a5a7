// SQLite leaves deleted text in free pages, in the gaps of pages in use, and in its log. `secure_delete` alone
// misses the copies that it makes as it moves rows between pages, and Deno allows VACUUM only with --allow-all.
// So every table is dropped, which zeroes its pages, and is written again.

import { all, one, sql } from "../sql/script.ts";
import { Connection } from "./connection.ts";
import { patiently } from "./failures.ts";

interface SchemaObject {
  readonly name: string;
  /** `table`, `virtual`, `index` or `trigger`. */
  readonly kind: string;
  readonly sql: string;
}

/** Leaves a file with its rows and nothing else. Other processes can read it meanwhile, and wait to write. */
export async function scrubFile(path: string): Promise<void> {
  const file = new Connection(path);
  try {
    await patiently(() => {
      file.exec(`
        PRAGMA secure_delete = ON; PRAGMA foreign_keys = OFF; PRAGMA temp_store = FILE; PRAGMA synchronous = FULL`);
      file.transaction(() => rebuild(file));
    });
    await patiently(() => emptyLog(file));
  } finally {
    file.close();
  }
}

function rebuild(file: Connection): void {
  const objects = file.run(all<SchemaObject>(sql`
    SELECT made.name, coalesce(listed.type, made.type) AS kind, sql FROM sqlite_schema AS made
    LEFT JOIN pragma_table_list AS listed ON listed.name = made.name AND schema = 'main'
    WHERE sql IS NOT NULL AND made.name NOT LIKE 'sqlite%' AND kind NOT IN ('shadow', 'view') ORDER BY made.rowid`));
  const [tables, searches] = ["table", "virtual"].map((wanted) =>
    objects.filter(({ kind }) => kind === wanted)
  );
  const others = objects.filter(({ kind }) => kind === "index" || kind === "trigger");
  zeroFreePages(file);
  for (const { name } of searches) file.exec(`DROP TABLE ${quoted(name)}`);
  for (const { name, sql } of tables) {
    file.exec(`
      CREATE TEMP TABLE kept AS SELECT * FROM main.${quoted(name)};
      DROP TABLE main.${quoted(name)};
      ${sql};
      INSERT INTO main.${quoted(name)} SELECT * FROM kept;
      DROP TABLE kept`);
  }
  for (const { name, sql } of searches) {
    file.exec(`${sql}; INSERT INTO ${quoted(name)} (${quoted(name)}) VALUES ('rebuild')`);
  }
  for (const { sql } of others) file.exec(sql);
}

/** A table that takes them all up is dropped again. */
function zeroFreePages(file: Connection): void {
  const freeBytes = (): number =>
    file.run(one<{ bytes: number }>(sql`
      SELECT freelist_count * page_size AS bytes FROM pragma_freelist_count, pragma_page_size`))!.bytes;
  file.exec("CREATE TABLE filler (zeros)");
  for (let bytes; (bytes = freeBytes()) > 0;) {
    file.exec(`INSERT INTO filler VALUES (zeroblob(${Math.min(bytes, 2 ** 24)}))`);
  }
  file.exec("DROP TABLE filler");
}

function emptyLog(file: Connection): void {
  const { busy } = file.run(one<{ busy: number }>(sql`PRAGMA wal_checkpoint(TRUNCATE)`))!;
  if (busy) throw new Error("database is locked, so its log still holds what was removed");
}

function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
