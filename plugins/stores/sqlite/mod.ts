import { resolve } from "node:path";
import type { Store } from "../../../core/contracts/store.ts";
import { sql, type Statement } from "../sql/script.ts";
import { sqlStore } from "../sql/store.ts";
import { explain, patiently } from "./failures.ts";
import { openFile } from "./file.ts";
import { Writer } from "./writer.ts";

/** Opens the store in a SQLite file, creating the file and its folder. Several processes may share it. */
export async function sqliteStore(path: string): Promise<Store> {
  const location = resolve(path);
  const connection = await openFile(location);
  const writer = new Writer(connection, location);
  let closing: Promise<void> | undefined;

  return sqlStore({
    location,
    read: (script) =>
      patiently(() => connection.run(script())).catch((error) => Promise.reject(explain(location, error))),
    write: (script, options) => writer.write(script, options),
    searchMemories,
    close: () => closing ??= writer.idle().then(() => connection.close()),
  });
}

function searchMemories(scope: string, terms: readonly string[], limit: number): Statement {
  const match = `scope: "${scope}" AND terms: ("${terms.join('" OR "')}")`;
  return sql`
    SELECT id, text, created_at FROM memory_index JOIN memories ON no = memory_index.rowid
    WHERE memory_index MATCH ${match} ORDER BY bm25(memory_index, 0, 1), no DESC LIMIT ${limit}`;
}
