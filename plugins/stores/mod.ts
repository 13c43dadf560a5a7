/**
 * Where runs, sessions and memories are kept: in this process, in a SQLite file or in PostgreSQL.
 * Each database's code loads when it is first opened.
 *
 * @module
 */

import type { Store } from "../../core/contracts/store.ts";
import type { CopyCounts } from "./copy.ts";

export type { CopyCounts };
export { polling } from "../queue/poller.ts";
export { memoryStore, type MemoryStoreOptions } from "./memory.ts";
export { openStore } from "./open.ts";

/** Opens the store in a SQLite file, creating the file and its folder. Several processes may share it. */
export async function sqliteStore(path: string): Promise<Store> {
  return (await import("./sqlite/mod.ts")).sqliteStore(path);
}

/** Opens the store in a PostgreSQL database, creating its schemas. Many machines may share it. */
export async function postgresStore(url: string): Promise<Store> {
  return (await import("./postgres/mod.ts")).postgresStore(url);
}

/**
 * Copies a SQLite store into PostgreSQL. Each run, session and memory arrives whole or not at all, and one that
 * is already there is skipped, so a copy that was cut short can be run again.
 */
export async function copyStore(sqlitePath: string, postgresUrl: string): Promise<CopyCounts> {
  return (await import("./copy.ts")).copy(sqlitePath, postgresUrl);
}

/** Any store, with what it keeps encrypted by the first key. `createTroupe` does this itself where it has keys. */
export async function encryptedStore(store: Store, keys: readonly string[]): Promise<Store> {
  const encryption = (await import("./encryption/mod.ts")).Encryption.of(store, keys, console.warn);
  await encryption.keyring.check();
  return encryption.store;
}
