import assert from "node:assert/strict";
import { dirname } from "node:path";
import { inFile } from "../../plugins/stores/places.ts";
import { startEmbeddingServer } from "../../support/embedding_server.ts";
import { newKey } from "../../support/keys.ts";
import { hasPostgres } from "../../support/postgres.ts";
import { callsThenDone, probe, teamWith, until, untilAborted } from "../../support/team.ts";
import { bytesIn, bytesTest, clinic, FIELDS, fieldsIn, newDatabase } from "./support.ts";

const ACME = { tenant: "acme" };

bytesTest(
  "an erasure leaves no field of a user, all of another, and their once keys",
  async (store, bytes) => {
    await using team = await clinic({
      store,
      encryptionKeys: [],
      budgets: [{ name: "own", per: "user", tokens: 1e6 }],
    });
    await team.treat("quinoa", "annika", { ...ACME, mail: "annika@example.com" });
    await team.treat("almonds", "bob", ACME);
    const totals = await team.usage({ by: "labels.tenant" });
    assert.deepEqual(await team.erase({ user: "annika", by: "dpo" }), {
      cancelled: 2,
      runs: 8,
      sessions: 1,
      memories: 1,
    });
    const left = await bytes();
    assert.doesNotMatch(left, /quinoa|annika/);
    assert.deepEqual(fieldsIn(left, "almonds"), FIELDS);
    assert.deepEqual(await team.usage({ by: "labels.tenant" }), totals);
    assert.deepEqual((await team.usage({ by: "user" })).rows.map(({ key }) => key), ["bob", null]);
    const { entries } = await team.audit({ user: "annika" });
    assert.deepEqual(entries.map(({ action, by }) => `${action} ${by?.split(":")[0]}`), [
      "erased dpo",
      "forked undefined",
      "answered erased",
      "edited doc",
    ]);
    await team.bill("quinoa", "annika", ACME);
    assert.equal(team.pay.calls.length, 2);

    await team.publish("lab", "nobody waits", "almonds", { labels: ACME });
    assert.equal((await team.erase({ labels: ACME })).runs, 9);
    assert.doesNotMatch(await bytes(), /quinoa|annika|almonds|\bbob\b/);
  },
);

Deno.test("an erasure must say whom it means", async () => {
  await using team = await clinic();
  for (const labels of [ACME, { tenant: "birch" }, undefined]) {
    await team.run("helper", "Hi", { user: "7", labels }).result;
  }
  await assert.rejects(team.erase({ user: "7" }), /Several tenants.*leave its value empty/);
  for (const nobody of [undefined, {}, { labels: {} }, { labels: { tenant: "" } }]) {
    await assert.rejects(team.erase(nobody), /Say whom/);
  }
  await assert.rejects(team.erase({ user: "", labels: ACME }), /user id must be/);
  await assert.rejects(team.erase({ userId: "7", labels: ACME }), /Did you mean "user"/);
  await assert.rejects(team.erase({ user: "7", labels: { plan: "gold" } }), /no key "plan"/);
  assert.deepEqual([(await team.runs.list()).length, (await team.audit()).entries], [3, []]);
  await team.erase({ user: "7", labels: { tenant: "" } });
  await team.erase({ user: "7", labels: ACME });
  assert.deepEqual((await team.runs.list()).map(({ labels }) => labels), [{ tenant: "birch" }]);
});

Deno.test("an erasure stops a run that another process has, and tells the plugins", async () => {
  using place = inFile();
  const told: unknown[] = [];
  const hang = probe("hang", { run: (_args, { signal }) => untilAborted(signal) });
  await using owner = await teamWith(callsThenDone(["hang"]), { store: place.location });
  const run = owner.run(owner.member("a", { tools: [hang] }), "quinoa", { user: "ann", session: "s" });
  await until(() => hang.calls.length);
  const plugins = [{ name: "crm", onErase: (whose) => told.push(whose) }];
  await using team = await teamWith([], { store: place.location, plugins });
  assert.deepEqual(await team.erase({ user: "ann" }), { cancelled: 1, runs: 1, sessions: 1, memories: 0 });
  assert.deepEqual([(await run.result).status, told], ["cancelled", [{ userId: "ann" }]]);
  assert.doesNotMatch(bytesIn(dirname(place.location)), /quinoa/);
});

Deno.test("with a key, a pseudonym depends on it", async () => {
  const pseudonyms = new Set();
  for (const encryptionKeys of [[], [newKey()], [newKey()]]) {
    await using team = await clinic({ encryptionKeys });
    await team.erase({ user: "ann", by: "ann" });
    const [{ userId, by }] = (await team.audit({ user: "ann" })).entries;
    assert.equal(by, userId);
    pseudonyms.add(userId);
  }
  assert.equal(pseudonyms.size, 3);
});

Deno.test("no copy stays that SQLite made as it moved rows, nor any vector", async () => {
  using place = inFile();
  await using server = await startEmbeddingServer();
  await using team = await teamWith(() => "ok", {
    store: place.location,
    encryptionKeys: [],
    embeddings: { model: "host/embed" },
    providers: { host: { baseUrl: server.url } },
  });
  const { memories } = team.store;
  const scopeOf = (userId) => ({ namespace: "a", userId, tenant: null });
  const add = (userId, id) =>
    memories.add(scopeOf(userId), { id, text: `${userId} tea `.repeat(id % 40 + 1), createdAt: "" });
  await Promise.all(
    Array.from({ length: 900 }, (_, at) => add(at % 3 ? "bobby" : "annika", String(at * 7919 % 500))),
  );
  const agent = team.member("a", { memory: true });
  for (const user of ["annika", "bobby"]) await team.run(agent, "A drink?", { user }).text();
  assert.match(bytesIn(`${place.location}-vectors`), /annika/);
  await team.erase({ user: "annika" });
  assert.doesNotMatch(bytesIn(dirname(place.location)), /annika/);
  assert.match(bytesIn(`${place.location}-vectors`), /bobby/);
  assert.equal((await memories.search(scopeOf("bobby"), "tea", 3)).length, 3);
  assert.equal(await place.value("PRAGMA integrity_check"), "ok");
});

Deno.test("a tenant of an earlier format is erased from PostgreSQL", { ignore: !hasPostgres }, async () => {
  const { store, bytes } = await newDatabase("tenants");
  await using team = await teamWith([], { store });
  team.member("clerk", { memory: { namespace: "notes" } });
  await team.erase({ labels: ACME });
  assert.equal((await bytes()).match(/keeps bees|Cy sings|words words|gallstones/)?.[0], undefined);
  assert.match(await bytes(), /Bob rows/);
});

Deno.test("an erasure reaches what an earlier format stored, and the copy of it", async () => {
  for (
    const [fixture, whom, gone, kept] of [
      ["first", { user: "olga" }, /Olga drinks/i, /Pay/],
      ["tenants", { user: "7", labels: ACME }, /gallstones/, /birch-pruned/],
      ["tenants", { labels: ACME }, /keeps bees|Cy sings|words words/, /Bob rows/],
    ] as const
  ) {
    using place = inFile(fixture);
    await using team = await teamWith([], { store: place.location, encryptionKeys: [] });
    team.member("clerk", { memory: { namespace: "notes" } });
    await team.store.cursors.swap("any write", undefined, "1");
    const shape = place.shape();
    await team.erase(whom);
    const left = bytesIn(dirname(place.location));
    assert.equal(left.match(gone)?.[0], undefined);
    assert.match(left, kept);
    assert.deepEqual([place.shape(), place.files().filter((name) => /format/.test(name))], [shape, []]);
    // Version 0.2 showed these to a namesake too, whose own runs keep what they read.
    assert.doesNotMatch(await place.value("SELECT group_concat(text) FROM memories"), /(acme|either)-pruned/);
    if (!("user" in whom)) assert.ok(!place.holders("acme").includes("former_clues"));
  }
});
