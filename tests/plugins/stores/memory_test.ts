import assert from "node:assert/strict";
import { ConfigurationError } from "../../../core/data/errors.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { entry, release, start, take, update } from "./fixtures.ts";

Deno.test("the memory store forgets the runs that finished longest ago, and no active one", async () => {
  const store = memoryStore({ keepRuns: 2 });
  const slow = await start(store, "slow");
  await store.append(await start(store, "waiting"), [], release("waiting"));
  await store.append(await start(store, "resumed"), [], release("failed"));
  await take(store, "resumed", "o");
  for (const id of "abc") await store.append(await start(store, id), [], release("completed"));
  await store.append(slow, [], release("completed"));
  assert.deepEqual((await store.list()).map(({ id }) => id), ["c", "resumed", "waiting", "slow"]);
});

Deno.test("the memory store refuses a count of runs that makes no sense", () => {
  for (const keepRuns of [-1, NaN]) assert.throws(() => memoryStore({ keepRuns }), ConfigurationError);
});

Deno.test("the memory store tells a watcher of entries and commands until it stops", async () => {
  const store = memoryStore();
  const lease = await start(store, "a");
  const heard: string[] = [];
  const stop = store.coordinator.watch((runId) => heard.push(runId));
  await store.append(lease, [entry(2)]);
  await update(store, "a", { command: { type: "cancel", id: "c" } });
  stop();
  await store.append(lease, [entry(3)]);
  assert.deepEqual(heard, ["a", "a"]);
});
