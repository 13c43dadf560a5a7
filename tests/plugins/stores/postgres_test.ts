import assert from "node:assert/strict";
import { inspect } from "node:util";
import { postgresStore } from "../../../plugins/stores/mod.ts";
import { PASSWORD, postgresTest } from "../../support/postgres.ts";
import {
  answer,
  AWKWARD,
  child,
  closing,
  entry,
  HOUR,
  newRun,
  race,
  refused,
  release,
  start,
  take,
  until,
  update,
} from "./fixtures.ts";
import { relay } from "./relay.ts";

postgresTest("the PostgreSQL store", async (cluster, t) => {
  await t.step("is created by several processes at once, which write to it together", async () => {
    await race(await cluster.database(), postgresStore);
  });

  await t.step("refuses a newer or a foreign schema untouched", async () => {
    const [newer, foreign] = [await cluster.database(), await cluster.database()];
    await (await postgresStore(newer)).close();
    await cluster.sql(newer, "UPDATE troupe.format SET version = 99");
    await refused(postgresStore(newer), "store_failed", /format 99.*Upgrade/);
    assert.equal(await cluster.sql(newer, "TABLE troupe.format"), "99");
    await cluster.sql(foreign, "CREATE SCHEMA troupe; CREATE TABLE troupe.dancers ()");
    await refused(postgresStore(foreign), "store_failed", /not a Troupe store/);
    assert.equal(
      await cluster.sql(foreign, "SELECT tablename FROM pg_tables WHERE schemaname ~ 'troupe'"),
      "dancers",
    );
  });

  await t.step("records an append once where its reply is lost", async () => {
    await using link = await relay(await cluster.database());
    await using store = closing(await postgresStore(link.url));
    const lease = await start(store, "a");
    link.loseReplyTo("/tool#2");
    await store.append(lease, [entry(2)]);
    assert.ok(link.hasLostIt());
    assert.deepEqual(await store.entries("a"), [entry(1), entry(2)]);
  });

  await t.step("makes, takes and releases a run once where the reply to each commit is lost", async () => {
    await using link = await relay(await cluster.database());
    await using store = closing(await postgresStore(link.url));
    await start(store, "first");
    const calls = [
      () => store.create(newRun("held"), [entry(1), entry(2)], { owner: "o", ttlMs: HOUR }),
      () => store.create(newRun("a"), []),
      async () => assert.equal((await update(store, "a", { command: answer("w"), alias: "b" })).commands, 1),
      async () =>
        assert.equal((await update(store, "a", { to: { owner: "o", ttlMs: HOUR }, alias: "c" })).attempts, 1),
      async () =>
        assert.ok(await store.append({ runId: "a", owner: "o" }, [entry(1), entry(2)], release("pending"))),
    ];
    for (const call of calls) {
      link.loseReplyTo("COMMIT\0");
      await call();
      assert.ok(link.hasLostIt());
    }
    assert.deepEqual(await store.entries("a"), [entry(1), entry(2)]);
  });

  await t.step("does so too where each is one statement", async () => {
    await using link = await relay(await cluster.database());
    await using store = closing(await postgresStore(link.url));
    const losing = async (marker, call) => {
      link.loseReplyTo(marker);
      const value = await call();
      assert.ok(link.hasLostIt());
      return value;
    };
    await losing("/tool#1", () => start(store, "held"));
    await losing("/tool#1", () => store.create(newRun("a"), [entry(1)]));
    assert.equal(
      (await losing("its wait", () => update(store, "a", { command: answer("its wait") }))).commands,
      1,
    );
    const to = { owner: "its owner", ttlMs: HOUR };
    assert.equal((await losing("its owner", () => update(store, "a", { to }))).attempts, 1);
    assert.deepEqual(await store.entries("a"), [entry(1)]);
    assert.ok(await losing("one value", () => store.cursors.swap("c", undefined, "one value")));
    assert.ok(await losing("another", () => store.cursors.swap("c", "one value", "another")));
    assert.ok(!await losing("too late", () => store.cursors.swap("c", "one value", "too late")));
  });

  await t.step("charges and counts a call once where its replies are lost", async () => {
    await using link = await relay(await cluster.database());
    await using store = closing(await postgresStore(link.url));
    const lease = await start(store, "a");
    const account = { key: "k", unit: "tokens", limit: 100 };
    const reserve = (id, tokens) => store.reserve(lease, { id, tokens, costUsd: 0 }, [account]);
    await reserve("first", 1);
    link.loseReplyTo('"amount":60');
    assert.deepEqual([await reserve("second", 60), link.hasLostIt()], [undefined, true]);
    link.loseReplyTo("/tool#2");
    const usage = [{
      model: "m",
      day: "2030-01-01",
      modelCalls: 1,
      inputTokens: 9,
      outputTokens: 1,
      costUsd: 0,
    }];
    await store.append(lease, [entry(2)], { usage, settle: [{ id: "second", tokens: 10, costUsd: 0 }] });
    assert.deepEqual([await reserve("third", 90), link.hasLostIt()], [{ account, spent: 10, held: 1 }, true]);
    assert.equal((await store.usage({ by: "day" }))[0].modelCalls, 1);
  });

  await t.step("takes a run from an owner that was paused inside a transaction", async () => {
    const url = await cluster.database();
    await using store = closing(await postgresStore(url));
    await using owner = child("freeze", url, "a");
    await until(() => owner.lines().length);
    assert.equal((await take(store, "a", "heir"))?.attempts, 2);
  });

  await t.step("carries on by itself after a crash of the server, and so do its watchers", async () => {
    const url = await cluster.database();
    await using store = closing(await postgresStore(url));
    await using other = closing(await postgresStore(url));
    const lease = await start(store, AWKWARD);
    const heard = new Set<string>();
    other.coordinator.watch((runId) => heard.add(runId));
    let seq = 1;
    await until(() => store.append(lease, [entry(++seq)]).then(() => heard.delete(AWKWARD)));
    await cluster.stop("immediate");
    heard.clear();
    await Promise.all([store.append(lease, [entry(++seq)]), store.renew([lease], HOUR), cluster.start()]);
    assert.equal((await other.entries(AWKWARD)).length, seq);
    await until(() => update(store, AWKWARD, { command: answer(`${++seq}`) }).then(() => heard.has(AWKWARD)));
  });

  await t.step("says why it cannot be opened, and never shows the password", async () => {
    const url = await cluster.database();
    await using store = closing(await postgresStore(`${url}?password=${PASSWORD}`));
    assert.equal(store.location, url.replace(`:${PASSWORD}`, ""));
    const fails = async (url: string, message: RegExp) => {
      const opening = postgresStore(url);
      await refused(opening, "store_failed", message);
      assert.ok(!inspect(await opening.catch((error) => error), { depth: 9 }).includes(PASSWORD));
    };
    await fails(url.replace("@", "-wrong@"), /refused the login/);
    await fails(`${url}_missing`, /Create the database/);
    await cluster.stop();
    await fails(url, /127\.0\.0\.1:\d+\/test_\d+ cannot be reached/);
  });
});
