import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { ConfigurationError, createTroupe } from "../../../mod.ts";
import { memoryStore, sqliteStore } from "../../../plugins/stores/mod.ts";
import { closing, refused, scratch } from "./fixtures.ts";

const STORES = new URL("../../../plugins/stores/mod.ts", import.meta.url);
const URL_WITH_PASSWORD = "vault://ann:hunter2@place/db";

Deno.test("a plugin file in the config opens the store, which tools and memories then use", async () => {
  using temp = scratch();
  writeFileSync(
    join(temp.dir, "vault.mjs"),
    `
    import { sqliteStore } from "${STORES}";
    export default ({ store }) => ({
      name: "vault",
      stores: { vault: (url) => sqliteStore(new URL(url).pathname) },
      functions: { count: async () => ({ runs: (await store.list()).length }) },
    });`,
  );
  const config = join(temp.dir, "agents.yaml");
  writeFileSync(
    config,
    "plugins: [./vault.mjs]\nagents: [{name: a, model: local/rules, memory: true}]\nworkflows: [{name: w, type: sequential, steps: [a, count]}]",
  );
  const troupe = await createTroupe({ config, store: `VAULT://${temp.file}` });
  const { runId, variables } = await troupe.run("w", "Hello").result;
  await troupe.close();
  assert.equal(variables.runs, 1);
  await refused(troupe.store.get(runId), "store_failed", /is closed/);
  await using file = closing(await sqliteStore(temp.file));
  assert.equal((await file.get(runId)).status, "completed");
});

Deno.test("a plugin that uses another's store as it loads is told when it may", async () => {
  let opened = 0;
  const vault = { name: "vault", stores: { vault: () => (opened++, memoryStore()) } };
  const eager = async ({ store }) => (await store.list(), { name: "eager" });
  await assert.rejects(
    createTroupe({ store: URL_WITH_PASSWORD, plugins: [vault, eager] }),
    /once every plugin has loaded/,
  );
  assert.equal(opened, 0);
  await using troupe = await createTroupe({ store: "memory", plugins: [vault, eager] });
  assert.equal(troupe.store.location, "memory");
});

Deno.test("a store that no plugin opens is a clear error without its password, and the plugins are closed", async () => {
  const cases = [
    [{ other: memoryStore }, /vault:\/\/ URL.*postgres:\/\/.*other:\/\//],
    [{ vault: () => undefined }, /returned no store/],
    [{ vault: (url) => Promise.reject(new Error(`no route to ${url}`)) }, /cannot be opened: no route/],
  ];
  for (const [stores, message] of cases) {
    let disposed = false;
    const plugin = { name: "p", stores, dispose: () => void (disposed = true) };
    const error = await createTroupe({ store: URL_WITH_PASSWORD, plugins: [plugin] }).catch((error) => error);
    assert.match(error.message, message);
    assert.deepEqual([inspect(error).includes("hunter2"), disposed], [false, true]);
  }
  await assert.rejects(
    createTroupe({ plugins: [{ name: "p", stores: { vault: "no" } }] }),
    ConfigurationError,
  );
});
