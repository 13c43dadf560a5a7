import { resolve } from "node:path";
import type { Store } from "../../../core/contracts/store.ts";
import { sqlStore } from "../sql/store.ts";
import { upgradable } from "../upgrade/mod.ts";
import { Sqlite } from "./database.ts";

/** Opens the store in a SQLite file, creating the file and its folder. Several processes may share it. */
export async function sqliteStore(path: string): Promise<Store> {
  const db = await Sqlite.open(resolve(path));
  return await upgradable(
    db,
    async () => (await import("../upgrade/sqlite.ts")).olderFile(db.location),
    sqlStore,
  );
}
