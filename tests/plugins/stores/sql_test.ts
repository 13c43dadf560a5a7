// What the two SQL stores do inside, where the contract cannot see.
import assert from "node:assert/strict";
import { copyStore, openStore } from "../../../plugins/stores/mod.ts";
import { postgresTest } from "../../support/postgres.ts";
import {
  closing,
  converse,
  entry,
  FAR_FUTURE,
  historyEntry,
  long,
  newRun,
  release,
  scratch,
  start,
  TIME,
  turn,
  until,
  update,
} from "./fixtures.ts";
import { inFile, inPostgres } from "./places.ts";

const SESSION = { id: "s", userId: null, tenant: null };
const USAGE = [{
  model: "m/old",
  day: "2030-01-02",
  modelCalls: 1,
  inputTokens: 7,
  outputTokens: 1,
  costUsd: 0.5,
}];

/** Each is given an empty store, and plain SQL on it. */
const checks = {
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
    await store.sessions.delete(SESSION);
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

  async "keeps none of the words of a deleted session and run, but their usage"({ location, holders }) {
    await using store = closing(await openStore(location));
    const lease = await start(store, "a", {
      sessionId: "s",
      message: "gallstones",
      labels: { tier: "gold" },
    });
    await update(store, "a", { command: { type: "message", id: "m", message: "gallstones" } });
    for (const seq of [2, 3]) {
      await store.append(lease, [entry(seq, { text: "gallstones" })], { usage: USAGE });
    }
    await store.append(lease, [], {
      ...release("completed", turn("s", null, "gallstones ".repeat(900))),
      usage: USAGE,
    });
    assert.notDeepEqual(await holders("gallstones"), []);
    await store.sessions.delete(SESSION);
    await store.delete("a");
    assert.deepEqual(await holders("gallstones"), []);
    assert.equal((await store.usage({ by: "labels.tier" }))[0].modelCalls, 3);
  },

  async "lets a live run write while it prunes"({ location, exec }) {
    await using store = closing(await openStore(location));
    await Promise.all(Array.from({ length: 100 }, (_, i) => start(store, `old ${i}`, { name: "old" })));
    await exec("UPDATE troupe.runs SET status = 'failed', owner = NULL, updated_at = 1");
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
    using place = inFile();
    await check(place);
  });
}

postgresTest("a PostgreSQL store", async (cluster, t) => {
  for (const [name, check] of Object.entries(checks)) {
    await t.step(name, async () => await check(await inPostgres(cluster)));
  }

  await t.step("is given a file's labels, timers, cursors, histories, usage and budgets, once", async () => {
    using temp = scratch();
    await using source = closing(await openStore(temp.file));
    for (const id of "abc") await converse(source, id, [long(id)]);
    const lease = await start(source, "labelled", { labels: { tenant: "x" }, message: "Hello" });
    const account = { key: "x", unit: "tokens", limit: 100 };
    await source.reserve(lease, { id: "1", tokens: 60, costUsd: 0 }, [account]);
    await source.append(lease, [entry(2)], { usage: USAGE, timers: [{ name: "t", at: 5 }] });
    await source.append(await start(source, "plain"), [entry(2)], { usage: USAGE });
    await source.cursors.swap("nightly", undefined, "7");

    const url = await cluster.database();
    for (const _ of "12") await copyStore(temp.file, url);
    await using target = closing(await openStore(url));
    const contentOf = async (store) => [
      await store.list({ labels: { tenant: "x" } }),
      await store.entries("c"),
      await store.sessions.get(SESSION),
      await store.sessions.transcript(SESSION),
      await store.sessions.list(),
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
