import { resolve } from "node:path";
import type { Store } from "../../../core/contracts/store.ts";
import { sqlStore } from "../sql/store.ts";
import { Sqlite } from "./database.ts";

/** Opens the store in a SQLite file, creating the file and its folder. Several processes may share it. */
export async function sqliteStore(path: string): Promise<Store> {
  return sqlStore(await Sqlite.open(resolve(path)));
}
