import assert from "node:assert/strict";
import { memoryStore, postgresStore, sqliteStore } from "../../../plugins/stores/mod.ts";
import { storeContract } from "../../../testing/mod.ts";
import { postgresTest } from "../../support/postgres.ts";
import { scratch } from "./fixtures.ts";

/** A built-in store has every member, so none of its cases may pass unchecked. */
async function keepsContract(t, open) {
  const cases = storeContract(open);
  const store = await open();
  await store.close();
  assert.deepEqual(cases.filter(({ needs }) => needs && !store[needs]), []);
  for (const { name, run } of cases) await t.step(name, run);
}

Deno.test("the memory store keeps the contract", (t) => keepsContract(t, memoryStore));

Deno.test("the SQLite store keeps the contract", async (t) => {
  using temp = scratch();
  await keepsContract(t, () => sqliteStore(temp.file + crypto.randomUUID()));
});

postgresTest("the PostgreSQL store keeps the contract", async (cluster, t) => {
  const url = await cluster.database();
  await (await postgresStore(url)).close();
  const tables = ["runs", "sessions", "memories", "cursors", "usage_log", "usage", "accounts"];
  await keepsContract(t, async () => {
    await cluster.sql(url, tables.map((table) => `DELETE FROM troupe.${table};`).join(""));
    return postgresStore(url);
  });
});

Deno.test("the contract passes over a member that a store lacks, and fails one that is wrong", async () => {
  const failures = async (members) => {
    const cases = storeContract(() => Object.assign(memoryStore(), members));
    const outcomes = await Promise.allSettled(cases.map(({ run }) => run()));
    return cases.filter((_, index) => outcomes[index].status === "rejected").map(({ needs }) => needs);
  };
  assert.deepEqual(await failures({ page: undefined, usage: undefined, reserve: undefined }), []);
  assert.deepEqual(await failures({ page: () => Promise.resolve([]) }), ["page"]);
});
