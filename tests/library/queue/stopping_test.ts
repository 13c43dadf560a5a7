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
