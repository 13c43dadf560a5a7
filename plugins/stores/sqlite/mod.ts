import { resolve } from "node:path";
import type { Store } from "../../../core/contracts/store.ts";
import { Poller } from "../../queue/poller.ts";
import { sqlStore } from "../sql/store.ts";
import { type Older, upgradable } from "../upgrade/mod.ts";
import { Sqlite } from "./database.ts";

/** Opens the store in a SQLite file, creating the file and its folder. Several processes may share it. */
export async function sqliteStore(path: string): Promise<Store> {
  const sqlite = await Sqlite.open(resolve(path));
  const older = async (): Promise<Older> => (await import("../upgrade/sqlite.ts")).olderFile(sqlite.location);
  return await upgradable(sqlite, older, (db) => {
    const poller = new Poller({ list: (query) => store.list(query) });
    const store: Store = sqlStore(db, poller.coordinator);
    sqlite.onDue = (runId) => poller.announce(runId);
    return store;
  });
}
