// What the two SQL stores do inside, where the contract cannot see.
import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { copyStore, openStore } from "../../../plugins/stores/mod.ts";
import { keyOf } from "../../../plugins/stores/sql/columns.ts";
import { firstTables } from "../../../plugins/stores/sql/tables.ts";
import { postgresTest } from "../../support/postgres.ts";
import {
  closing,
  converse,
  entry,
  FAR_FUTURE,
  historyEntry,
  long,
  message,
  newRun,
  race,
  scratch,
  start,
  TIME,
  turn,
  until,
} from "./fixtures.ts";

const V1 = new URL("../../fixtures/v1/store.db", import.meta.url);
const SESSION = { id: "s", userId: null, tenant: null };
const USAGE = [{
  model: "m/old",
  day: "2030-01-02",
  modelCalls: 1,
  inputTokens: 7,
  outputTokens: 1,
  costUsd: 0.5,
}];
const CALL = JSON.stringify([[TIME, "model.completed", "k", {
  model: "m/old",
  usage: USAGE[0],
  costUsd: 0.5,
}]]);

/** A run as format 1 writes it, with one model call of its own and one that it was forked with. */
const olderRun = (id) => `
  INSERT INTO troupe.runs (id, name, user_id, created_at, updated_at, status, background, expires_at, attempts, letters)
  VALUES ('${id}', 'old', 'olga', '${TIME}', 1, 'failed', 0, 0, 0, 0);
  INSERT INTO troupe.journal SELECT no, 1, 1, '${CALL}' FROM troupe.runs WHERE id = '${id}';
  INSERT INTO troupe.journal SELECT no, 2, 2, '${CALL}' FROM troupe.runs WHERE id = '${id}';`;

const olderSession = (id, updatedAt) => `
  INSERT INTO troupe.sessions (session, record)
  VALUES ('${keyOf("olga", id)}', '${
  JSON.stringify({ ...turn(id, "olga", "hi").session.record, updatedAt })
}')
  ON CONFLICT (session) DO UPDATE SET record = excluded.record;`;

/** Each is given a store of format 1, and plain SQL on it. */
const checks = {
  async "is migrated by several processes at once"({ location }) {
    await race(location, openStore);
  },

  async "lists what a process of format 1 writes before and after the migration"({ location, exec }) {
    await exec(olderRun("before") + olderSession("a", "2030-01-01") + olderSession("b", "2030-01-02"));
    await exec("INSERT INTO troupe.sessions (session, record) VALUES ('damaged', '{')");
    await using store = closing(await openStore(location));
    const sessions = async () => (await store.listSessions({ userId: "olga" })).sessions.map(({ id }) => id);
    assert.deepEqual(await sessions(), ["b", "a"]);
    await exec(olderRun("after") + olderSession("c", "2030-01-03") + olderSession("a", "2030-01-04"));
    assert.deepEqual(await sessions(), ["a", "c", "b"]);
    assert.deepEqual((await store.list({ userId: "olga", since: TIME })).map(({ id }) => id), [
      "after",
      "before",
    ]);
  },

  async "counts each model call of format 1 once, also of runs that are resumed or removed first"(
    { location, exec },
  ) {
    await exec(Array.from({ length: 60 }, (_, i) => olderRun(`old ${i}`)).join(""));
    await using store = closing(await openStore(location));
    const lease = { runId: "old 59", owner: "o" };
    await store.claim(lease, 1000);
    const [[time, type, key, data]] = JSON.parse(CALL);
    await store.append(lease, [{ seq: 3, time, type, key, data }], { usage: USAGE });
    await store.delete("old 0");
    await exec("UPDATE troupe.runs SET updated_at = 0 WHERE id LIKE 'old 1%'");
    assert.equal(await store.prune(new Date(1).toISOString()), 11);
    const total = [{ key: "olga", modelCalls: 61, inputTokens: 427, outputTokens: 61, costUsd: 30.5 }];
    assert.deepEqual(await store.usage({ by: "user", userId: "olga" }), total);
    await store.prune(FAR_FUTURE);
    assert.deepEqual(await store.usage({ by: "user", userId: "olga" }), total);
  },

  async "folds its log of usage as it grows"({ location, value }) {
    await using store = closing(await openStore(location));
    const lease = await start(store, "a");
    for (let seq = 2; seq <= 301; seq++) await store.append(lease, [entry(seq)], { usage: USAGE });
    await until(async () => await value("SELECT count(*) FROM troupe.usage_log") < 100);
    assert.equal((await store.usage({ by: "name", userId: null, since: TIME }))[0].modelCalls, 300);
  },

  async "keeps each message once, for as long as anything refers to it"({ location, exec, value }) {
    await using store = closing(await openStore(location));
    await using other = closing(await openStore(location));
    const kept = () => value("SELECT count(*) FROM troupe.messages");
    const messages = [..."abcdef"].map(long);
    for (const [i, each] of messages.entries()) {
      assert.deepEqual(await converse(i % 3 ? store : other, `turn ${i}`, [each]), messages.slice(0, i));
    }
    const copies = ["journal WHERE entries", "sessions WHERE record", "transcripts WHERE messages"];
    for (const place of copies) {
      assert.equal(await value(`SELECT count(*) FROM troupe.${place} LIKE '%words words%'`), "0");
    }
    assert.equal(await kept(), "6");
    await store.deleteSession(SESSION);
    assert.equal(await kept(), "5");
    await store.delete("turn 5");
    assert.equal(await kept(), "4");
    await exec("DELETE FROM troupe.runs WHERE id IN ('turn 3', 'turn 4')");
    await store.prune("2000-01-01");
    assert.deepEqual([await kept(), await other.entries("turn 2", 1)], ["2", [
      historyEntry(messages.slice(0, 2)),
    ]]);
    await store.prune(FAR_FUTURE);
    assert.deepEqual([await kept(), await value("SELECT count(*) FROM troupe.lists")], ["0", "0"]);
  },

  async "leaves no message behind or missing when forks and removals race"({ location, value }) {
    await using store = closing(await openStore(location));
    const journal = (i) => [entry(1), historyEntry([long("a"), long("b"), long(`${i % 3}`)])];
    await Promise.all(Array.from({ length: 6 }, async (_, worker) => {
      for (let i = 0; i < 8; i++) {
        const id = `${worker} ${i}`;
        await store.create(newRun(id), journal(worker + i));
        assert.deepEqual(await store.entries(id), journal(worker + i));
        await store.delete(id);
      }
    }));
    assert.equal(await value("SELECT count(*) FROM troupe.messages"), "0");
  },

  async "writes a shared history so that format 1 refuses it, and a short one so that it can read it"(
    { location, value },
  ) {
    await using store = closing(await openStore(location));
    const record = () => value(`SELECT record FROM troupe.sessions WHERE session = '${keyOf(null, "s")}'`);
    await converse(store, "1", [message("hi")]);
    assert.deepEqual(JSON.parse(await record()), await store.session(SESSION));
    await converse(store, "2", [long("a")]);
    await converse(store, "3", []);
    await assert.rejects(async () => JSON.parse(await record()), SyntaxError);
    const row = await value(
      "SELECT entries FROM troupe.journal JOIN troupe.runs ON run = no WHERE id = '3' AND first_seq = 2",
    );
    assert.equal(typeof JSON.parse(row)[0][3], "string");
  },

  async "lets a live run write while it prunes"({ location, exec }) {
    await exec(Array.from({ length: 100 }, (_, i) => olderRun(`old ${i}`)).join(""));
    await using store = closing(await openStore(location));
    const lease = await start(store, "live");
    const left = new Set();
    let removed;
    const pruning = store.prune("2000-01-01").then((count) => removed = count);
    for (let seq = 2; removed === undefined; seq++) {
      await store.append(lease, [entry(seq)], { sync: true });
      left.add((await store.list({ name: "old", limit: 999 })).length);
    }
    assert.equal(await pruning, 100);
    assert.ok([...left].some((count) => count > 0 && count < 100), `${[...left]}`);
  },
};

for (const [name, check] of Object.entries(checks)) {
  Deno.test(`a SQLite store ${name}`, async () => {
    using temp = scratch();
    copyFileSync(V1, temp.file);
    const db = new DatabaseSync(temp.file);
    const plain = (text) => text.replaceAll("troupe.", "");
    await check({
      location: temp.file,
      exec: (text) => db.exec(plain(`BEGIN; ${text}; COMMIT`)),
      value: (text) => String(Object.values(db.prepare(plain(text)).get())[0]),
    }).finally(() => db.close());
  });
}

postgresTest("a PostgreSQL store", async (cluster, t) => {
  for (const [name, check] of Object.entries(checks)) {
    const location = await cluster.database();
    const run = (text) => cluster.sql(location, text);
    await run(`
      CREATE SCHEMA troupe; CREATE TABLE troupe.format AS SELECT 1 AS version;
      CREATE FUNCTION troupe.now_ms() RETURNS bigint LANGUAGE sql
        AS 'SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint';
      ${firstTables("bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY")}`);
    await t.step(name, () => check({ location, exec: run, value: run }));
  }

  await t.step("is given a file's labels, timers, cursors, histories, usage and budgets, once", async () => {
    using temp = scratch();
    copyFileSync(V1, temp.file);
    await using source = closing(await openStore(temp.file));
    for (const id of "abc") await converse(source, id, [long(id)]);
    const lease = await start(source, "labelled", { labels: { tenant: "x" }, message: "Hello" });
    const account = { key: "x", unit: "tokens", limit: 100 };
    await source.reserve(lease, { id: "1", tokens: 60, costUsd: 0 }, [account]);
    await source.append(lease, [entry(2)], { usage: USAGE, timers: [{ name: "t", at: 5 }] });
    await source.cursors.swap("nightly", undefined, "7");

    const url = await cluster.database();
    for (const _ of "12") await copyStore(temp.file, url);
    await using target = closing(await openStore(url));
    const contentOf = async (store) => [
      await store.list({ labels: { tenant: "x" } }),
      await store.entries("c"),
      await store.session(SESSION),
      await store.transcript(SESSION),
      await store.listSessions(),
      await store.usage({ by: "labels.tenant" }),
      await store.cursors.get("nightly"),
      await store.timers.take(9, 1000),
      await store.reserve(lease, { id: "2", tokens: 50, costUsd: 0 }, [account]),
    ];
    const content = await contentOf(source);
    assert.deepEqual(await contentOf(target), content);
    assert.deepEqual([content[5].map(({ key }) => key), content.at(-1).held], [["x", null], 60]);
  });
});
