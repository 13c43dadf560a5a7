// Appends of many runs in one statement, on PostgreSQL.
import assert from "node:assert/strict";
import pg from "pg";
import { postgresStore } from "../../../plugins/stores/mod.ts";
import { postgresTest } from "../../support/postgres.ts";
import { answer, AWKWARD, closing, entry, refused, release, start, until, update } from "./fixtures.ts";
import { relay } from "./relay.ts";

const account = (key) => ({ key, unit: "tokens", limit: 10_000 });
const call = (id, tokens) => ({ id, tokens, costUsd: 0 });
const usage = [{ model: "m", day: "2030-01-01", modelCalls: 1, inputTokens: 9, outputTokens: 1, costUsd: 0 }];
const startAll = (store, ids) => Promise.all([...ids].map((id) => start(store, id)));
const spent = async (store, lease, key) =>
  (await store.reserve(lease, call("all", 10_000), [account(key)])).spent;

/** Holds the locks of a statement until it is disposed of. */
async function locking(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(`BEGIN; ${text} FOR UPDATE`);
  return { [Symbol.asyncDispose]: () => client.end() };
}

postgresTest("appends that come together", async (cluster, t) => {
  const url = await cluster.database();
  await using link = await relay(url);
  await using store = closing(await postgresStore(link.url));
  const commitsOf = (seq) =>
    cluster.sql(url, `SELECT count(DISTINCT xmin::text) FROM troupe.journal WHERE first_seq = ${seq}`);

  await t.step("share a commit, with their usage, timers, holds and releases", async () => {
    const [a, b, c, d, e] = await startAll(store, ["a", "b", "c", AWKWARD, "e"]);
    for (const lease of [a, b]) {
      await store.reserve(lease, call("1", 100), [account("x"), account(lease.runId)]);
    }
    await update(store, "e", { command: answer("late") });
    const written = await Promise.all([
      store.append(a, [entry(2)], { usage, settle: [call("1", 10)] }),
      store.append(b, [entry(2), entry(3)], { usage, settle: [call("1", 7)] }),
      store.append(c, [entry(2)]),
      store.append(d, [entry(2, { AWKWARD })], { ...release("waiting"), timers: [{ name: AWKWARD, at: 1 }] }),
      store.append(e, [entry(2)], {
        ...release("waiting", { commandsRead: 0 }),
        usage,
        timers: [{ name: "t", at: 1 }],
      }),
    ]);
    assert.deepEqual([written, await commitsOf(2)], [[true, true, true, true, false], "1"]);
    assert.deepEqual([await spent(store, c, "x"), await spent(store, c, "a"), await spent(store, c, "b")], [
      17,
      10,
      7,
    ]);
    assert.equal((await store.usage({ by: "day" }))[0].modelCalls, 2);
    assert.deepEqual(await store.timers.take(9, 1e6), [{
      runId: AWKWARD,
      name: AWKWARD,
      at: 1,
      attempts: 1,
    }]);
    assert.deepEqual(await store.entries(AWKWARD, 1), [entry(2, { AWKWARD })]);
    const statuses = await Promise.all(["c", AWKWARD, "e"].map(async (id) => (await store.get(id)).status));
    assert.deepEqual(statuses, ["running", "waiting", "running"]);
  });

  await t.step("fail alone, whether this process or the server refuses one", async () => {
    const [f, g, h, i] = await startAll(store, "fghi");
    await Promise.all([
      refused(store.append(f, [entry(2, { big: 1n })]), "store_failed", /BigInt/),
      refused(store.append({ ...g, owner: "\0" }, [entry(2)]), "store_failed"),
      refused(store.append(h, [entry(3)]), "conflict"),
      store.append(i, [entry(2)]),
    ]);
    assert.deepEqual(await Promise.all([..."fghi"].map(async (id) => (await store.entries(id)).length)), [
      1,
      1,
      1,
      2,
    ]);
  });

  await t.step(
    "are each made once where the reply is lost, and a conflict among them stays one",
    async () => {
      const [j, k, l] = await startAll(store, "jkl");
      await store.reserve(j, call("1", 100), [account("y")]);
      link.loseReplyTo("/tool#2");
      await Promise.all([
        store.append(j, [entry(2)], { usage, settle: [call("1", 10)] }),
        store.append(k, [entry(2)], release("completed")),
        refused(store.append(l, [entry(3)], { usage }), "conflict"),
      ]);
      assert.ok(link.hasLostIt());
      assert.deepEqual([await spent(store, j, "y"), (await store.get("k")).version], [10, 2]);
      assert.equal((await store.usage({ by: "day" }))[0].modelCalls, 3);
    },
  );

  await t.step("do not wait for another run's lock, or for its account's", async () => {
    const [m, n, o] = await startAll(store, "mno");
    await store.reserve(n, call("1", 100), [account("z")]);
    const held = [];
    {
      await using _run = await locking(url, "SELECT FROM troupe.runs WHERE id = 'm'");
      await using _accounts = await locking(url, "SELECT FROM troupe.accounts");
      held.push(store.append(m, [entry(2)]));
      await store.append(o, [entry(2)]);
      held.push(store.append(n, [entry(2)], { settle: [call("1", 10)] }));
      await until(async () =>
        await cluster.sql(url, "SELECT count(*) FROM pg_locks WHERE NOT granted") === "2"
      );
      await store.append(o, [entry(3)]);
    }
    assert.deepEqual([await Promise.all(held), await spent(store, o, "z")], [[true, true], 10]);
  });

  await t.step("never deadlock with another process's, on shared accounts and under renewals", async () => {
    await using other = closing(await postgresStore(url));
    const keys = ["p", "q", "r"];
    await Promise.all([store, other].map(async (each, side) => {
      const leases = await startAll(each, keys.map((key) => key + side));
      await Promise.all(leases.map(async (lease, index) => {
        for (let seq = 2; seq < 12; seq++) {
          await each.reserve(lease, call(`${seq}`, 50), keys.filter((_, at) => at !== index).map(account));
          await Promise.all([
            each.append(lease, [entry(seq)], { settle: [call(`${seq}`, 1)] }),
            each.renew(leases, 1e6),
          ]);
        }
      }));
    }));
    const lease = await start(store, "reader");
    for (const key of keys) assert.equal(await spent(store, lease, key), 40);
    assert.equal(await cluster.sql(url, "SELECT sum(deadlocks) FROM pg_stat_database"), "0");
  });
});
