// How the PostgreSQL store meets refusals, silence and poolers.
import assert from "node:assert/strict";
import { ConfigurationError } from "../../../mod.ts";
import { postgresStore } from "../../../plugins/stores/mod.ts";
import { hasPooler, postgresTest } from "../../support/postgres.ts";
import { callsThenDone, probe, teamWith } from "../../support/team.ts";
import { claimer, closing, entry, newRun, race, start, until } from "./fixtures.ts";
import { inPostgres } from "./places.ts";
import { relay } from "./relay.ts";

const fillPool = (store) => Promise.all([..."abcdefgh"].map((id) => start(store, id)));

postgresTest("the PostgreSQL store's connections", async (cluster, t) => {
  await t.step("wait for a server that is starting up or full, as it opens and later", async () => {
    await using link = await relay(await cluster.database());
    link.refusals.push("57P03", "53300");
    await using store = closing(await postgresStore(link.url));
    const lease = await start(store, "a");
    link.refusals.push("53300", "57P03");
    link.cut();
    await store.append(lease, [entry(2)]);
    assert.deepEqual([link.refusals, (await store.entries("a")).length], [[], 2]);
  });

  await t.step("are all replaced once one refuses writes", async () => {
    const url = await cluster.database();
    {
      await using first = closing(await postgresStore(url));
      await start(first, "first");
    }
    const admin = Object.assign(new URL(url), { pathname: "postgres" }).href;
    const readOnly = (value) =>
      cluster.sql(
        admin,
        `ALTER DATABASE ${url.split("/").at(-1)} SET default_transaction_read_only = ${value}`,
      );
    await readOnly("on");
    await using store = closing(await postgresStore(url));
    await Promise.all([..."abcd"].map(() => store.usage({ by: "day" })));
    await readOnly("off");
    await store.append(await start(store, "a"), [entry(2)]);
    assert.equal((await store.entries("a")).length, 2);
  });

  await t.step("are replaced where they go silent, those of a worker and a watcher too", async () => {
    const url = await cluster.database();
    await using link = await relay(url);
    await using direct = closing(await postgresStore(url));
    await using store = closing(await postgresStore(`${link.url}&query_timeout=2000`));
    const [lease] = await fillPool(store);
    const heard = new Set();
    store.coordinator.watch((runId) => heard.add(runId));
    const worker = await claimer(store);
    let seq = 1;
    const isHeard = () => direct.append(lease, [entry(++seq)]).then(() => heard.delete("a"));
    await until(isHeard);
    link.silence();
    await direct.create(newRun("queued"), []);
    await store.append(lease, [entry(++seq)]);
    assert.equal((await worker.next()).record.id, "queued");
    heard.clear();
    await until(isHeard);
    link.silence();
    await Promise.all([worker[Symbol.asyncDispose](), store.close()]);
  });

  await t.step("are no more than pool_size", async () => {
    await using link = await relay(await cluster.database());
    await using store = closing(await postgresStore(`${link.url}&pool_size=1`));
    await Promise.all([fillPool(store), store.create(newRun("queued"), [])]);
    assert.equal(link.links.size, 1);
    for (const size of ["0", "", "2.5", "many"]) {
      await assert.rejects(postgresStore(`${link.url}&pool_size=${size}`), ConfigurationError);
    }
  });

  await t.step({
    name: "go through PgBouncer in transaction mode, to create, upgrade and work on a store",
    ignore: !hasPooler,
    async fn() {
      await using pooler = await cluster.pooler(await cluster.database());
      await race(pooler.url, postgresStore);

      const older = new URL((await inPostgres(cluster, "tenants")).location);
      const store = Object.assign(older, { port: new URL(pooler.url).port }).href;
      const budgets = [{ name: "own", per: "user", tokens: 1e7 }];
      await using team = await teamWith(callsThenDone(["pay"]), { store, budgets });
      const pay = probe("pay");
      const clerk = team.member("clerk", { tools: [pay] });
      assert.equal((await team.runs.get("queued")).status, "pending");
      const stop = new AbortController();
      const working = team.queue.work({ signal: stop.signal });
      for (const user of "abcde") await team.queue.submit(clerk, "Pay", { user, session: "s" });
      await until(async () => pay.calls.length === 6 && !(await team.runs.list({ status: "running" })).length)
        .finally(() => stop.abort());
      await working;
      assert.equal((await team.runs.get("queued")).status, "completed");
      assert.deepEqual([await team.runs.list({ status: "failed" }), team.warnings], [[], []]);
    },
  });
});
