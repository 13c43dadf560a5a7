// Stores that the releases wrote, as tests/fixtures/stores/record.ts tells.
import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { mock } from "node:test";
import { upgradeCommands, upgradeEntries } from "../../../core/upgrade/mod.ts";
import { textOf } from "../../../mod.ts";
import { copyStore, openStore } from "../../../plugins/stores/mod.ts";
import { postgresTest } from "../../support/postgres.ts";
import { probe, teamWith } from "../../support/team.ts";
import { child, closing, FAR_FUTURE, HOUR, newRun, race, refused, start, until } from "./fixtures.ts";
import { inFile, inPostgres } from "./places.ts";

const FIXTURES = ["first", "carried", "counted", "tenants"];
const UNKNOWN = "(unknown)";

const open = async (location) => closing(await openStore(location));
const upgrade = (store) => store.cursors.swap("any write", undefined, "1");
const asked = (messages) =>
  messages.filter(({ role }) => role === "user").map(({ content }) => textOf(content).slice(0, 30));
const recall = async (store, userId, tenant) =>
  (await store.memories.list({ namespace: "notes", userId, tenant }, 9)).map(({ text }) => text);

/** Checks a store against what the release read in it. */
async function assertWhole(store, { runs, sessions, usage }) {
  for (const { run: { lease: oldLease, ...run }, entries, commands } of runs) {
    const { version: _, commands: count, lease, ...record } = await store.get(run.id);
    assert.deepEqual([record, count, lease?.expiresAt], [run, commands.length, oldLease?.expiresAt]);
    assert.deepEqual(
      await store.entries(run.id),
      JSON.parse(JSON.stringify(upgradeEntries(run.id, entries))),
    );
    assert.deepEqual(await store.commands(run.id, 0), upgradeCommands(commands, run.status));
  }
  for (const { record, transcript } of sessions.filter(({ record }) => record.userId !== "7")) {
    const tenant = { ann: "acme", bea: "birch" }[record.userId] ?? null;
    const { sessions: [key, ...others] } = await store.sessions.list({ userId: record.userId });
    assert.deepEqual([await store.sessions.get(key), await store.sessions.transcript(key), others], [
      { ...record, tenant },
      transcript,
      [],
    ]);
  }
  assert.deepEqual([await store.usage({ by: "name" }), await store.usage({ by: "labels.tenant" })], [
    usage.name,
    usage.tenant,
  ]);
}

async function assertTenantsApart(store) {
  const turns = {
    acme: ["Note code acme-pruned", "Note code acme-kept"],
    birch: ["Note code birch-pruned", "Note code birch-kept", "Note code acme-kept", "Pay"],
    [UNKNOWN]: ["Note code either-pruned"],
  };
  for (const [tenant, expected] of [...Object.entries(turns), [null, ["Note code plain-kept"]]]) {
    const key = { id: "s", userId: "7", tenant };
    const { summary, messages } = await store.sessions.get(key);
    assert.deepEqual([asked(await store.sessions.transcript(key)), asked(messages), summary], [
      expected,
      expected,
      null,
    ]);
    const notes = expected.filter((text) => text !== "Pay").map((text) => text.slice("Note ".length));
    assert.deepEqual((await recall(store, "7", tenant)).sort(), notes.sort());
  }
  const { lastRunId } = await store.sessions.get({ id: "s", userId: "7", tenant: "birch" });
  assert.equal((await store.get(lastRunId)).id, "7 h");
  assert.deepEqual(await recall(store, "7", "acme"), ["code acme-kept", "code acme-pruned"]);
  const [bees] = await store.memories.search(
    { namespace: "notes", userId: "ann", tenant: "acme" },
    "bees",
    9,
  );
  assert.equal(bees.text, "Ann keeps bees");
  assert.deepEqual([
    await recall(store, "ann", null),
    await recall(store, "bob", null),
    await recall(store, "cy", "acme"),
  ], [[], ["Bob rows"], ["Cy sings"]]);
  const users = await store.usage({ by: "user", labels: { tenant: "birch" } });
  assert.deepEqual(users.map(({ key, tenant, modelCalls }) => [key, tenant, modelCalls]), [
    ["7", "birch", 7],
    ["bea", "birch", 1],
  ]);
  assert.deepEqual((await store.list({ userId: "7", tenant: "acme" })).map(({ id }) => id), ["7 d"]);
}

/** The tokens that a user's budget has been charged, as a run that it cannot cover is told. */
async function spentBy(location, user, tenant) {
  await using team = await teamWith(() => "Hi", {
    store: location,
    budgets: [{ name: "own", per: "user", tokens: 1 }],
  });
  const { error } = await team.run(team.member("clerk"), "Hi", { user, labels: tenant ? { tenant } : {} })
    .result;
  return Number(/(\d+) tokens of/.exec(error.message)[1]);
}

const tokensOf = ({ usage }, user) => {
  const { inputTokens, outputTokens } = usage.user.find(({ key }) => key === user);
  return inputTokens + outputTokens;
};

/** Each is given a function that makes a place with a fixture in it. */
const checks = {
  ...Object.fromEntries(
    FIXTURES.map((
      fixture,
    ) => [`"${fixture}" is read untouched, and upgraded whole by a write`, async (make) => {
      using place = await make(fixture);
      const before = await place.image();
      await using store = await open(place.location);
      await using reader = await open(place.location);
      await assertWhole(reader, place.released);
      if (fixture === "tenants") await assertTenantsApart(reader);
      assert.equal(await place.image(), before);

      await upgrade(store);
      await assertWhole(store, place.released);
      if (fixture === "tenants") await assertTenantsApart(store);
      else assert.deepEqual(await recall(store, "olga", null), ["Olga drinks tea"]);
      assert.equal(await reader.cursors.get("any write"), "1");
      await upgrade(reader);
      await assertWhole(reader, place.released);

      assert.equal((await place.shape()).includes("former_clues.clue"), fixture === "tenants");
      using fresh = await make();
      await (await openStore(fresh.location)).close();
      const kept = (await place.shape()).filter((name) =>
        name !== "runs.letters" && !name.startsWith("former_clues.")
      );
      assert.deepEqual(kept.sort(), (await fresh.shape()).sort());
    }]),
  ),

  async "is upgraded by several processes at once"(make) {
    using place = await make("first");
    await race(place.location, openStore);
    await using store = await open(place.location);
    await assertWhole(store, place.released);
  },

  async "loses nothing where its migration is killed"(make) {
    using place = await make("tenants");
    const before = await place.image();
    await using killed = child("migrate", place.location, "new");
    assert.equal(await killed.ended, null);
    assert.equal(await place.image(), before);
    await using store = await open(place.location);
    await upgrade(store);
    await assertWhole(store, place.released);
  },

  async "is left alone while an older process holds a run, and read as that process goes on"(make) {
    using place = await make("first");
    await place.exec(`UPDATE troupe.runs SET expires_at = ${Date.now() + HOUR} WHERE id = 'dead'`);
    const before = await place.image();
    await using store = await open(place.location);
    const { version } = await store.get("paused");
    await refused(
      start(store, "new"),
      "store_failed",
      /older Troupe is working on run "dead".*Nothing was changed/,
    );
    await refused(store.timers.take(1, HOUR), "store_failed", /older Troupe/);
    assert.equal(await place.image(), before);

    await place.exec(
      `UPDATE troupe.runs SET status = 'failed', updated_at = ${Date.now()} WHERE id = 'paused'`,
    );
    await until(async () => (await store.get("paused")).status === "failed");
    await place.exec("UPDATE troupe.runs SET expires_at = 0");
    assert.equal(await store.update("paused", { version, to: "pending" }), "stale");
  },

  async "locks out an older process that has it open"(make) {
    using place = await make("carried");
    await using store = await open(place.location);
    await upgrade(store);
    const statements = [
      `INSERT INTO troupe.runs (id, name, created_at, updated_at, status, background, expires_at, attempts, letters)
        VALUES ('late', 'clerk', '', troupe.now_ms(), 'pending', 1, 0, 0, 0)`,
      "UPDATE troupe.runs SET status = 'running', updated_at = troupe.now_ms(), owner = 'old' WHERE id = 'olga 2'",
      "SELECT (SELECT details FROM troupe.run_details WHERE run = no) FROM troupe.runs",
      "SELECT letter FROM troupe.runs JOIN troupe.letters ON run = no",
      "SELECT 1 FROM troupe.session_index WHERE stale = 1",
      "SELECT value FROM troupe.progress WHERE name = 'usage'",
    ];
    for (const statement of statements) {
      await assert.rejects(place.exec(statement), /upgraded to format 3. Upgrade Troupe/);
    }
    assert.equal(await place.value("SELECT count(*) FROM troupe.runs WHERE owner = 'asleep'"), "0");
  },

  async "keeps each session to its one active run, by tenant"(make) {
    using place = await make("tenants");
    await using store = await open(place.location);
    const run = (id, tenant) =>
      store.create(newRun(id, { userId: "7", sessionId: "s", labels: { tenant } }), []);
    await refused(run("second", "birch"), "conflict", /"7 h"/);
    await run("first", "acme");
  },

  async "counts what a user had spent against their own budget alone"(make) {
    using place = await make("tenants");
    const spent = async (user, tenant?) => await spentBy(place.location, user, tenant);
    const [ann, seven, bob] = ["ann", "7", "bob"].map((user) => tokensOf(place.released, user));
    assert.deepEqual([await spent("ann", "acme"), await spent("ann", "acme"), await spent("ann", "birch")], [
      ann,
      ann,
      0,
    ]);
    assert.deepEqual([await spent("7", "acme"), await spent("7", "birch"), await spent("bob")], [
      seven,
      seven,
      bob,
    ]);
  },

  async "can forget a memory, or replace one, before it has read any"(make) {
    using place = await make("tenants");
    await using store = await open(place.location);
    const scope = { namespace: "notes", userId: "cy", tenant: "acme" };
    assert.equal(await store.memories.remove(scope, "m"), true);
    await store.memories.add({ ...scope, userId: "ann" }, {
      id: "new",
      text: "Ann is back",
      createdAt: FAR_FUTURE,
    });
    assert.deepEqual([await recall(store, "cy", "acme"), await recall(store, "ann", "acme")], [[], [
      "Ann is back",
      "Ann keeps bees",
    ]]);
  },

  async "keeps no words of what was deleted, before the upgrade or after it"(make) {
    using place = await make("tenants");
    assert.deepEqual(await place.holders("gallstones"), ["usage_log"]);
    await using store = await open(place.location);
    await upgrade(store);
    assert.deepEqual(await place.holders("gallstones"), []);
    assert.equal(
      await place.value("SELECT count(*) FROM troupe.list_uses WHERE run IS NULL AND session IS NULL"),
      "0",
    );
    assert.equal(
      await place.value("SELECT count(DISTINCT rollup_key) FROM troupe.usage WHERE user_id IS NOT NULL"),
      "2",
    );
    await store.sessions.delete({ id: "s", userId: "ann", tenant: "acme" });
    await store.prune(FAR_FUTURE);
    assert.deepEqual(await place.holders("words words"), []);
  },

  async "is upgraded around its damaged records, which can then be deleted"(make) {
    using place = await make("tenants");
    const noOf = (id) => `(SELECT no FROM troupe.runs WHERE id = '${id}')`;
    await place.exec(`
      UPDATE troupe.journal SET entries = '[' WHERE run = ${noOf("bob")} AND first_seq = 1;
      DELETE FROM troupe.journal WHERE run = ${noOf("7 d")} AND first_seq = 1;
      UPDATE troupe.sessions SET record = '{' WHERE record LIKE '%"bob"%';
      UPDATE troupe.usage_log SET calls = '{' WHERE user_id = 'bob';
      UPDATE troupe.usage SET labels = '{' WHERE user_id = 'ann'`);
    await using store = await open(place.location);
    await upgrade(store);
    for (const id of ["bob", "7 d"]) {
      await refused(store.entries(id), "store_failed", /damaged/);
      assert.equal(await store.delete(id), true);
    }
    assert.equal(await store.sessions.delete({ id: "s", userId: "bob", tenant: null }), true);
    assert.equal((await store.sessions.list({ tenant: "birch" })).sessions.length, 2);
  },

  async "is left as it is where a run cannot be upgraded, and names that run"(make) {
    using place = await make("first");
    await place.exec(
      `INSERT INTO troupe.journal SELECT no, 1, 1, '[["","undo.started","",{}]]' FROM troupe.runs WHERE id = 'dead'`,
    );
    const before = await place.image();
    await using store = await open(place.location);
    await refused(upgrade(store), "store_failed", /run "dead" cannot be upgraded/);
    assert.equal(await place.image(), before);
  },

  async "is upgraded whole where it has more rows than are read at once"(make) {
    using place = await make("first");
    await place.exec(`
      WITH RECURSIVE counts (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counts WHERE n < 250)
      INSERT INTO troupe.sessions (session, record)
      SELECT 'many ' || n, '{"id":"' || n || '","userId":"many","summary":null,"messages":[]}' FROM counts`);
    await using store = await open(place.location);
    const count = async () => (await store.sessions.list({ userId: "many", limit: 999 })).sessions.length;
    assert.deepEqual([await count(), await upgrade(store), await count()], [250, true, 250]);
  },

  async "goes on with a tenant's waiting run, in that tenant's session"(make) {
    using place = await make("tenants");
    await using team = await teamWith(() => "Paid.", { store: place.location });
    const pay = probe("pay", { approval: true });
    team.member("clerk", { memory: { namespace: "notes" }, tools: [pay] });
    assert.deepEqual([await team.answer("7 h", { approved: true }).text(), pay.calls.length], ["Paid.", 1]);
    const last = async (tenant) =>
      (await team.sessions.get("s", { user: "7", labels: { tenant } })).transcript.at(-1).content;
    assert.deepEqual([await last("birch"), await last("acme")], ["Paid.", "Done."]);
    await team.run("clerk", "Hi", { user: "7", session: "s", labels: { tenant: "birch" } }).result;
    assert.match(JSON.stringify(team.requests.at(-1).messages), /birch-pruned.*Paid\./);
    assert.doesNotMatch(JSON.stringify(team.requests.at(-1)), /acme-pruned|plain-kept|They talked/);
  },
};

for (const [name, check] of Object.entries(checks)) {
  Deno.test(`an older SQLite store ${name}`, () => check(inFile));
}

Deno.test("an older SQLite store is kept in a private copy as it is upgraded, and not before", async () => {
  using place = inFile("tenants");
  using copy = inFile();
  const [bytes, before, kept] = [readFileSync(place.location), place.image(), `${place.location}.format-2`];
  {
    await using reader = await open(place.location);
    await assertWhole(reader, place.released);
  }
  assert.deepEqual([readFileSync(place.location).equals(bytes), place.files()], [true, ["troupe.db"]]);
  writeFileSync(`${kept}.part`, "What a killed process left.");
  await using store = await open(place.location);
  await upgrade(store);
  writeFileSync(copy.location, readFileSync(kept));
  assert.deepEqual([copy.image(), statSync(kept).mode & 0o077, existsSync(`${kept}.part`)], [
    before,
    0,
    false,
  ]);
});

Deno.test("an older SQLite store's memories are found where its view is made again between two reads", async () => {
  using place = inFile("tenants");
  await using store = await open(place.location);
  // A clock that runs backwards ends each view as it is made.
  let time = 0;
  const clock = mock.method(performance, "now", () => time--);
  assert.deepEqual(await recall(store, "cy", "acme").finally(() => clock.mock.restore()), ["Cy sings"]);
});

postgresTest("an older PostgreSQL store", async (cluster, t) => {
  for (const [name, check] of Object.entries(checks)) {
    await t.step(name, () => check((fixture) => inPostgres(cluster, fixture)));
  }

  await t.step("is given an older file's content once, and the file is left as it is", async () => {
    using file = inFile("tenants");
    const before = file.image();
    const { location } = await inPostgres(cluster);
    for (const _ of "12") await copyStore(file.location, location);
    await using store = await open(location);
    await assertWhole(store, file.released);
    await assertTenantsApart(store);
    assert.deepEqual([await spentBy(location, "ann", "acme"), file.image()], [
      tokensOf(file.released, "ann"),
      before,
    ]);

    const older = await inPostgres(cluster, "first");
    assert.equal((await copyStore(file.location, older.location)).runs, file.released.runs.length);
  });
});
