import { resolve } from "node:path";
import type { Store } from "../../../core/contracts/store.ts";
import { sqlStore } from "../sql/store.ts";
import { type Older, upgradable } from "../upgrade/mod.ts";
import { Sqlite } from "./database.ts";
import { takeOver } from "./takeover.ts";
import { turnsIn } from "./turns.ts";

/** Opens the store in a SQLite file, creating the file and its folder. Several processes may share it. */
export async function sqliteStore(path: string): Promise<Store> {
  const sqlite = await Sqlite.open(resolve(path));
  const older = async (): Promise<Older> => (await import("../upgrade/sqlite.ts")).olderFile(sqlite.location);
  return await upgradable(sqlite, older, (db) =>
    sqlStore(
      db,
      { turns: turnsIn(db), pollMs: 500, onPoll: (worker) => takeOver(db, worker) },
      { newOwner: () => crypto.randomUUID(), watch: () => () => {} },
    ));
}
