import assert from "node:assert/strict";
import process from "node:process";
import { fakeClock, MINUTE } from "../../support/clock.ts";
import { storeTest } from "../../support/stores.ts";
import { callsThenDone, pause, probe, teamWith, until } from "../../support/team.ts";

const depths = ({ tenants }) => tenants.map(({ tenant, pending, waiting }) => [tenant, pending, waiting]);

storeTest("the queue's stats count unfinished runs, of all tenants or of one", async (store) => {
  await using troupe = await teamWith(callsThenDone(["pay"]), { store });
  troupe.member("a", { tools: [probe("pay", { approval: true })] });
  const none = {
    pending: 0,
    running: 0,
    waiting: 0,
    oldestPendingMs: 0,
    workers: [],
    tenants: [],
    providers: [],
  };
  assert.deepEqual(await troupe.queue.stats(), none);
  await troupe.run("a", "go").result;
  await troupe.queue.submit("a", "go", { labels: { tenant: "small" } });
  await pause(20);
  for (const _ of [1, 2]) await troupe.queue.submit("a", "go", { labels: { tenant: "big" } });

  const all = await troupe.queue.stats();
  assert.deepEqual([all.pending, all.waiting, depths(all)], [3, 1, [["big", 2, 0], ["small", 1, 0], [
    null,
    0,
    1,
  ]]]);
  const [big, small, other] = all.tenants.map(({ oldestPendingMs }) => oldestPendingMs);
  assert.deepEqual([small > big, other, all.oldestPendingMs], [true, 0, small]);
  const one = await troupe.queue.stats({ tenant: "big" });
  assert.deepEqual([one.pending, one.waiting, depths(one)], [2, 0, [["big", 2, 0]]]);
  assert.deepEqual(await troupe.queue.stats({ tenant: "absent" }), none);
});

storeTest("a worker is listed until it stops, or falls silent", async (store) => {
  await using troupe = await teamWith(() => "ok", { store });
  const slots = async () => (await troupe.queue.stats()).workers.map(({ concurrency }) => concurrency);
  const stop = new AbortController();
  const stopping = troupe.queue.work({ concurrency: 3, signal: stop.signal });
  troupe.queue.work({ concurrency: 4 });
  await until(async () => (await slots()).length === 2);
  stop.abort();
  await stopping;
  const [{ pid, concurrency }, ...more] = (await troupe.queue.stats()).workers;
  assert.deepEqual([pid, concurrency, more], [process.pid, 4, []]);
  using _clock = fakeClock(Date.now() + MINUTE);
  assert.deepEqual(await slots(), []);
});
