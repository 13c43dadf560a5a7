import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Connection } from "./connection.ts";
import { explain, patiently } from "./failures.ts";
import { foreign, prepare } from "./format.ts";

/** Opens a store's file, creating it where there is none. */
export async function openFile(path: string, { exclusive = false } = {}): Promise<Connection> {
  let connection: Connection | undefined;
  try {
    createPrivately(path);
    // SQLite takes a file of one byte for an empty one, and would write over it.
    if (statSync(path).size === 1) throw foreign(path);
    connection = new Connection(path);
    if (exclusive) connection.exec("PRAGMA locking_mode = EXCLUSIVE");
    await patiently(() => prepare(connection!, path));
    return connection;
  } catch (error) {
    connection?.close();
    throw explain(path, error);
  }
}

/** Never opens a file that exists: closing it again would drop the locks that this process holds on it. */
export function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as { code?: string }).code !== "EEXIST") throw error;
  }
}
