import { memoryStore, postgresStore, sqliteStore } from "../../../plugins/stores/mod.ts";
import { postgresTest } from "../../support/postgres.ts";
import { contract } from "./contract.ts";
import { closing, scratch } from "./fixtures.ts";

const checks = Object.entries(contract);

Deno.test("the memory store keeps the contract", async (t) => {
  for (const [name, check] of checks) await t.step(name, () => check(memoryStore()));
});

Deno.test("the SQLite store keeps the contract", async (t) => {
  for (const [name, check] of checks) {
    using temp = scratch();
    await using store = closing(await sqliteStore(temp.file));
    await t.step(name, () => check(store));
  }
});

postgresTest("the PostgreSQL store keeps the contract", async (cluster, t) => {
  const url = await cluster.database();
  await using store = closing(await postgresStore(url));
  for (const [name, check] of checks) {
    await t.step(name, () => check(store));
    await cluster.sql(
      url,
      "DELETE FROM troupe.runs; DELETE FROM troupe.sessions; DELETE FROM troupe.memories",
    );
  }
});
