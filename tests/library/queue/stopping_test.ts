import assert from "node:assert/strict";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { teamWith, until } from "../../support/team.ts";

Deno.test("a worker stops though its store never answers its last calls", async () => {
  const store = memoryStore();
  await using team = await teamWith([], { store });
  const stop = new AbortController();
  const working = team.queue.work({ signal: stop.signal });
  await until(async () => (await team.queue.stats()).workers.length);
  let unanswered = 0;
  store.cursors.get = () => new Promise(() => unanswered++);
  stop.abort();
  await working;
  assert.ok(unanswered > 0);
});

Deno.test("a run that has lost workers starts though another run of its worker waits for it", async () => {
  await using team = await teamWith([]);
  const [begun, done] = [Promise.withResolvers(), Promise.withResolvers()];
  const patient = team.sequential("patient", [function wait() {
    begun.resolve();
    return done.promise;
  }]);
  const suspect = team.sequential("suspect", [function release() {
    done.resolve();
  }]);
  const runId = await team.queue.submit(suspect);
  for (const ttlMs of [0, 0, 2000]) {
    await until(async () =>
      !(await team.store.get(runId)).lease || (await team.store.get(runId)).lease.expired
    );
    await team.store.update(runId, {
      version: (await team.store.get(runId)).version,
      to: { owner: "dead", ttlMs },
    });
  }
  const other = await team.queue.submit(patient);
  team.queue.work();
  await begun.promise;
  await until(async () => (await team.runs.get(other)).status === "completed");
});
