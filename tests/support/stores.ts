import type { Store } from "../../mod.ts";
import { openStore } from "../../plugins/stores/mod.ts";
import { type Cluster, hasPostgres, startPostgres } from "./postgres.ts";
import { tempFolder } from "./team.ts";

/** The tests of one file share a cluster, and each has a database of its own. */
let cluster: Promise<Cluster> | undefined;
Deno.test.afterAll(async () => await (await cluster)?.[Symbol.asyncDispose]());

/** A test on an empty SQLite file, and one on an empty PostgreSQL database. Other processes can open both. */
export function sharedStoreTest(name: string, fn: (store: string) => Promise<void>) {
  Deno.test(`${name} (SQLite)`, async () => {
    await using folder = await tempFolder();
    await fn(folder.file("runs.db"));
  });
  Deno.test(`${name} (PostgreSQL)`, { ignore: !hasPostgres }, async () => {
    cluster ??= startPostgres();
    await fn(await (await cluster).database());
  });
}

/** The same, and one in memory. Each store outlives the teams that are made on it. */
export function storeTest(name: string, fn: (store: string | Store) => Promise<void>) {
  Deno.test(`${name} (memory)`, async () => await fn(await openStore("memory")));
  sharedStoreTest(name, fn);
}
