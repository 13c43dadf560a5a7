import assert from "node:assert/strict";
import { createTroupe } from "../../../mod.ts";
import {
  encryptedStore,
  memoryStore,
  polling,
  postgresStore,
  sqliteStore,
} from "../../../plugins/stores/mod.ts";
import { storeContract } from "../../../testing/mod.ts";
import { newKey } from "../../support/keys.ts";
import { postgresTest } from "../../support/postgres.ts";
import { scratch } from "./fixtures.ts";

async function keepsContract(t, open) {
  for (const { name, run } of storeContract(open)) await t.step(name, run);
}

Deno.test("the memory store keeps the contract", (t) => keepsContract(t, memoryStore));

Deno.test("the SQLite store keeps the contract", async (t) => {
  using temp = scratch();
  await keepsContract(t, () => sqliteStore(temp.file + crypto.randomUUID()));
});

Deno.test("the SQLite store keeps the contract with encryption on", async (t) => {
  using temp = scratch();
  const open = async () => encryptedStore(await sqliteStore(temp.file + crypto.randomUUID()), [newKey()]);
  await keepsContract(t, open);
});

postgresTest("the PostgreSQL store keeps the contract", async (cluster, t) => {
  const url = await cluster.database();
  const first = await postgresStore(url);
  await first.cursors.swap("makes the schema of jobs", undefined, "").finally(first.close);
  const tables = ["runs", "sessions", "memories", "cursors", "usage_log", "usage", "accounts", "audit"];
  await keepsContract(t, async () => {
    await cluster.sql(
      url,
      tables.map((table) => `DELETE FROM troupe.${table};`).join("") + "DELETE FROM troupe_jobs.job",
    );
    return postgresStore(url);
  });
});

Deno.test("the contract fails a store that lacks any member", async () => {
  using temp = scratch();
  const whole = await sqliteStore(temp.file);
  await whole.close();
  const paths = Object.entries(whole).flatMap(([name, member]) =>
    typeof member === "object" ? Object.keys(member).map((inner) => [name, inner]) : [[name]]
  );
  assert.ok(paths.length > 25);
  await Promise.all(paths.map(async ([name, inner]) => {
    for (const { run } of storeContract(() => lacking(name, inner))) {
      if (await run().then(() => false, () => true)) return;
    }
    assert.fail(`A store without ${name} ${inner} passes.`);
  }));
});

Deno.test("a team refuses a store that lacks a member, and names it", async () => {
  await assert.rejects(createTroupe({ store: lacking("update") }), /store lacks update\./);
  await (await createTroupe({ store: lacking("memories", "list") })).close();
  const config = { embeddings: { model: "openai/text-embedding-3-small" } };
  await assert.rejects(createTroupe({ config, store: lacking("memories", "list") }), /lacks memories\.list/);
});

Deno.test("a store that only polls keeps the contract", (t) =>
  keepsContract(t, () => {
    const store = memoryStore();
    return Object.assign(store, { coordinator: polling(store) });
  }));

function lacking(name, inner?) {
  const store = memoryStore();
  (inner ? store[name] : store)[inner ?? name] = undefined;
  return store;
}
