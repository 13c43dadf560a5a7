import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { createTroupe, workflow } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";

Deno.test("in a database, an unsafe step takes two writes: its start with all before it, and its outcome", async () => {
  const [store, writes] = [memoryStore(), []];
  const append = store.append.bind(store);
  store.append = async (lease, entries, options) => {
    writes.push(entries.map(({ type }) => type).join(" "));
    await setImmediate();
    return append(lease, entries, options);
  };
  await using troupe = await createTroupe({ store });
  const twice = troupe.workflow(workflow({
    name: "twice",
    run: async (_input, ctx) => await ctx.step("first", () => 1) + await ctx.step("second", () => 2),
  }));
  assert.equal((await troupe.run(twice, "").result).output, 3);
  assert.deepEqual(writes.slice(-5, -1), [
    "step.started action.started",
    "action.completed",
    "step.completed step.started action.started",
    "action.completed",
  ]);
});
