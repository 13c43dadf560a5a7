import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import {
  AWKWARD,
  type Checks,
  entry,
  HOUR,
  newRun,
  refused,
  release,
  start,
} from "./store_contract_fixtures.ts";

export const WORKERS: Checks = {
  async "the backlog counts unfinished runs by tenant, status and the provider that they wait for"(
    store,
  ): Promise<void> {
    const labels = { tenant: AWKWARD };
    await store.create(newRun("old", { labels }), []);
    await sleep(20);
    await store.append(await start(store, "bare", { labels }), [], release("waiting", { provider: AWKWARD }));
    for (const id of ["parked", "woken"]) {
      await store.append(
        await start(store, id, { labels }),
        [entry(2)],
        release("waiting", { provider: AWKWARD }),
      );
    }
    await store.update("woken", { version: (await store.get("woken"))!.version, to: "pending" });
    await store.append(await start(store, "waiting", { labels }), [], release("waiting"));
    await store.append(await start(store, "failed"), [], release("failed"));
    await start(store, "running");
    const rows = await store.backlog();
    assert.deepEqual(
      new Set(rows.map(({ tenant, status, provider, count }) => [tenant, status, provider, count])),
      new Set([
        [AWKWARD, "pending", null, 2],
        [AWKWARD, "waiting", AWKWARD, 2],
        [AWKWARD, "waiting", null, 1],
        [null, "running", null, 1],
      ]),
    );
    const { oldestMs } = rows.find(({ status }) => status === "pending")!;
    assert.ok(oldestMs >= 15 && oldestMs < HOUR, `The oldest pending run is said to be ${oldestMs} ms old.`);
  },

  async "due timers are taken earliest first, and put off meanwhile"(store): Promise<void> {
    const lease = await start(store, "a");
    const timers = [{ name: AWKWARD, at: 2000 }, { name: "first", at: 1000 }, { name: "far", at: 1e30 }];
    await store.append(lease, [entry(2)], { timers });
    await store.append(lease, [], { ...release("waiting"), timers: [{ name: "first", at: 3000 }] });
    assert.deepEqual(await store.timers.take(1, HOUR), [{
      runId: "a",
      name: "first",
      at: 1000,
      attempts: 1,
    }]);
    assert.deepEqual(await store.timers.take(9, HOUR), [{
      runId: "a",
      name: AWKWARD,
      at: 2000,
      attempts: 1,
    }]);
    assert.deepEqual(await store.timers.take(9, HOUR), []);
    for (const at of [null, 1]) await store.timers.set({ runId: "a", name: "first" }, at);
    await store.timers.set({ runId: "a", name: AWKWARD }, 5);
    assert.deepEqual(await store.timers.take(9, HOUR), [{
      runId: "a",
      name: AWKWARD,
      at: 5,
      attempts: 2,
    }]);
  },

  async "a timer comes only with its append, goes with its run, and is taken by one worker"(
    store,
  ): Promise<void> {
    const timers = [..."abcdef"].map((name) => ({ name, at: 1 }));
    await refused(store.append(await start(store, "refused"), [entry(9)], { timers }), "conflict");
    for (const id of ["deleted", "kept"]) {
      await store.append(await start(store, id), [], { ...release("failed"), timers });
    }
    await store.delete("deleted");
    const taken = await Promise.all(timers.map(() => store.timers.take(2, HOUR)));
    assert.deepEqual(
      taken.flat().map(({ runId, name }) => runId + name).sort(),
      timers.map(({ name }) => `kept${name}`),
    );
  },

  async "of simultaneous swaps of a cursor, one wins"(store): Promise<void> {
    for (const values of [["a", "b", "c"], [`${AWKWARD}1`, `${AWKWARD}2`], ["", "e"]]) {
      const expected = await store.cursors.get(AWKWARD);
      const won = await Promise.all(values.map((value) => store.cursors.swap(AWKWARD, expected, value)));
      assert.deepEqual([await store.cursors.get(AWKWARD)], values.filter((_, index) => won[index]));
    }
    assert.deepEqual([await store.cursors.swap("other", "a", "b"), await store.cursors.get("other")], [
      false,
      undefined,
    ]);
  },

  async "a prune removes the cursors whose time is up, and no others"(store): Promise<void> {
    const times = { past: Date.now() - HOUR, future: Date.now() + HOUR, always: undefined };
    for (const [name, keepUntil] of Object.entries(times)) {
      await store.cursors.swap(name, undefined, "first", Date.now() - HOUR);
      await store.cursors.swap(name, "first", "second", keepUntil);
    }
    await store.prune(new Date(0).toISOString());
    const left = await Promise.all(Object.keys(times).map((name) => store.cursors.get(name)));
    assert.deepEqual(left, [undefined, "second", "second"]);
  },

  async "watching a run and keeping its lease leave it to its owner"(store): Promise<void> {
    const lease = await start(store, "a");
    const unwatch = store.coordinator.watch(() => {});
    store.coordinator.keep(lease, HOUR, HOUR);
    assert.equal(await store.append(lease, [entry(2)], release("completed")), true);
    store.coordinator.drop(lease);
    unwatch();
    assert.equal((await store.get("a"))!.lease, null);
  },
};
