import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "../../../core/contracts/store.ts";
import { ConfigurationError } from "../../../core/data/errors.ts";
import { postgresStore } from "../../../plugins/stores/mod.ts";
import { postgresTest } from "../../support/postgres.ts";
import {
  AWKWARD,
  child,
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

/** Works a store's queue until disposed of, and notes each delivery. */
function worker(store: Store, concurrency: number, handle: (runId: string) => unknown = () => {}) {
  const stop = new AbortController();
  const seen: string[] = [];
  const working = store.coordinator.work(
    async (runId) => {
      seen.push(runId);
      await handle(runId);
    },
    concurrency,
    stop.signal,
  );
  return {
    seen,
    [Symbol.asyncDispose]() {
      stop.abort();
      return working;
    },
  };
}

postgresTest("the queue", async (cluster, t) => {
  const url = await cluster.database();
  await using store = closing(await postgresStore(url));
  const jobs = async () => Number(await cluster.sql(url, "SELECT count(*) FROM troupe_jobs.job"));
  const drained = () => until(async () => await jobs() === 0);

  await t.step(
    "has one job for each way that a run becomes pending, and none for a change that fails",
    async () => {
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
      assert.equal(await jobs(), 4);
      await using only = worker(store, 1);
      await drained();
      assert.deepEqual(only.seen, [AWKWARD, "handed back", "answered", "resumed"]);
    },
  );

  await t.step("fills each worker's slots and no more, and delivers each run once", async () => {
    await using other = closing(await postgresStore(url));
    const gate = Promise.withResolvers<void>();
    await using a = worker(store, 3, () => gate.promise);
    await using b = worker(other, 4, () => gate.promise);
    const ids = Array.from({ length: 60 }, (_, i) => `run ${i}`).sort();
    await Promise.all(ids.map((id) => store.create(newRun(id), [])));
    await until(() => a.seen.length + b.seen.length >= 7);
    await sleep(100);
    const busy = [a.seen.length, b.seen.length];
    gate.resolve();
    await drained();
    assert.deepEqual([busy, [...a.seen, ...b.seen].sort()], [[3, 4], ids]);
  });

  await t.step("delivers a run again for as long as its handler throws", async () => {
    let tries = 0;
    await using flaky = worker(store, 1, () => assert.ok(++tries > 3));
    await store.create(newRun("flaky"), []);
    await drained();
    assert.equal(flaky.seen.length, 4);
  });

  await t.step("lets the runs in hand end when it is stopped, and takes no more", async () => {
    const gate = Promise.withResolvers<void>();
    const stopping = worker(store, 1, () => gate.promise);
    for (const id of ["first", "second"]) await store.create(newRun(id), []);
    await until(() => stopping.seen.length);
    const stopped = stopping[Symbol.asyncDispose]();
    assert.equal(await Promise.race([stopped, sleep(100, "still working")]), "still working");
    gate.resolve();
    await stopped;
    await using next = worker(store, 1);
    await drained();
    assert.deepEqual([stopping.seen, next.seen], [["first"], ["second"]]);
  });

  await t.step("finds a background run whose dead owner had no job", async () => {
    await store.create(newRun("orphan"), []);
    await take(store, "orphan", "by hand", -1000);
    await cluster.sql(url, "DELETE FROM troupe_jobs.job");
    await start(store, "foreground", {}, -1000);
    await using finder = worker(store, 5, (runId) => take(store, runId, "heir"));
    await until(() => finder.seen.length);
    await drained();
    assert.deepEqual(finder.seen, ["orphan"]);
  });

  await t.step("takes over a killed worker's run, and leaves a slow worker its own", async () => {
    const gate = Promise.withResolvers<void>();
    await using slow = worker(store, 1, () => gate.promise);
    await store.create(newRun("slow"), []);
    await until(() => slow.seen.length);
    await store.create(newRun("dropped"), []);
    const doomed = child("hang", url, "doomed");
    await until(() => doomed.lines().length).finally(doomed[Symbol.asyncDispose]);
    await using heir = worker(store, 5);
    await until(() => heir.seen.length).finally(gate.resolve);
    await drained();
    assert.deepEqual([slow.seen, heir.seen], [["slow"], ["dropped"]]);
  });

  await t.step("carries on by itself after a restart of the server", async () => {
    await using survivor = worker(store, 2);
    await cluster.restart();
    await store.create(newRun("later"), []);
    await until(() => survivor.seen.includes("later"));
  });

  await t.step("refuses a concurrency that would do no work", async () => {
    await assert.rejects(worker(store, 0)[Symbol.asyncDispose](), ConfigurationError);
  });
});
