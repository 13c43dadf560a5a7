import assert from "node:assert/strict";
import { openStore, postgresStore } from "../../../plugins/stores/mod.ts";
import { postgresTest } from "../../support/postgres.ts";
import { sharedStoreTest } from "../../support/stores.ts";
import {
  AWKWARD,
  child,
  claimer,
  closing,
  entry,
  newRun,
  refused,
  release,
  start,
  take,
  until,
  update,
} from "../stores/fixtures.ts";

sharedStoreTest("workers that claim at once share no run, and pass no limit", async (location) => {
  await using stack = new AsyncDisposableStack();
  const stores = [];
  for (const _ of "abc") stores.push(stack.use(closing(await openStore(location))));
  const ids = Array.from({ length: 300 }, (_, i) => `run ${i}`).sort();
  await Promise.all(
    ids.map((id, i) => stores[0].create(newRun(id, { userId: i < 280 ? "big" : `u${i % 2}` }), [])),
  );
  async function takeAll(limits) {
    await using workers = new AsyncDisposableStack();
    const claimers = await Promise.all(
      stores.map(async (store) => workers.use(await claimer(store, limits))),
    );
    return (await Promise.all(claimers.map((worker) => worker.take(Infinity)))).flat().map(({ record }) =>
      record
    );
  }
  const limited = await takeAll([{ per: "user", max: 3 }]);
  assert.deepEqual(limited.map(({ userId }) => userId).sort().join(), "big,big,big,u0,u0,u0,u1,u1,u1");
  assert.deepEqual([...limited, ...await takeAll([])].map(({ id }) => id).sort(), ids);
});

postgresTest("the queue", async (cluster, t) => {
  const url = await cluster.database();
  await using store = closing(await postgresStore(url));

  await t.step("has each run that became pending, and none whose change failed", async () => {
    const answer = { type: "answer", id: "w", approved: true } as const;
    await store.create(newRun(AWKWARD), []);
    await store.append(await start(store, "handed back"), [], release("pending"));
    for (const id of ["answered", "resumed", "left"]) {
      await store.append(await start(store, id), [], release("waiting"));
    }
    await update(store, "answered", { command: answer, to: "pending" });
    await update(store, "resumed", { to: "pending" });
    await update(store, "left", { command: answer });
    await update(store, "left", { command: answer, to: "pending" });
    await update(store, "left", { version: -1, to: "pending" });
    await refused(store.create(newRun("rolled back"), [entry(2)]), "conflict");
    await using worker = await claimer(store);
    const taken = await worker.take(9);
    assert.deepEqual(taken.map(({ record }) => record.id), ["handed back", "answered", "resumed", AWKWARD]);
    assert.deepEqual([taken[1].entries, taken[1].commands], [[entry(1)], [answer]]);
    for (const { record: { id: runId, lease } } of taken) {
      await store.append({ runId, owner: lease!.owner }, [], release("completed"));
    }
  });

  await t.step(
    "gives a tenant one job in pg-boss, and finds its runs where a crash has lost that",
    async () => {
      for (const id of ["first", "second"]) await store.create(newRun(id, { priority: 7 }), []);
      await until(async () => await cluster.sql(url, "SELECT priority FROM troupe_jobs.job") === "7");
      await cluster.sql(url, "DELETE FROM troupe_jobs.job");
      await using worker = await claimer(store);
      const taken = [await worker.next(), await worker.next()];
      assert.deepEqual(taken.map(({ record }) => record.id), ["first", "second"]);
      for (const { record: { id: runId, lease } } of taken) {
        await store.append({ runId, owner: lease!.owner }, [], release("completed"));
      }
    },
  );

  await t.step("takes over dead owners' background runs, and leaves a slow worker its own", async () => {
    await using slow = await claimer(store);
    await store.create(newRun("slow"), []);
    await slow.next();
    await store.create(newRun("dropped"), []);
    const doomed = child("hang", url, "doomed");
    await until(() => doomed.lines().length).finally(doomed[Symbol.asyncDispose]);
    await store.create(newRun("orphan"), []);
    await take(store, "orphan", "by hand", -1000);
    await start(store, "foreground", {}, -1000);
    await using other = closing(await postgresStore(url));
    await using heir = await claimer(other);
    const taken = [await heir.next(), await heir.next(), ...await heir.take(9)];
    assert.deepEqual(taken.map(({ record }) => `${record.id} ${record.attempts}`).sort(), [
      "dropped 2",
      "orphan 2",
    ]);
  });

  await t.step("carries on by itself after a restart of the server", async () => {
    await using survivor = await claimer(store);
    await cluster.restart();
    await store.create(newRun("later"), []);
    await until(async () => (await survivor.ids(9)).includes("later"));
  });
});
