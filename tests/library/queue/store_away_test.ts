import assert from "node:assert/strict";
import { StoreError, workflow } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { probe, teamWith, until } from "../../support/team.ts";

Deno.test("a background run outlives a failure of the store at any of its shared values, and loses no signal", async () => {
  for (let failsAt = 1, hasFailed = true; hasFailed; failsAt++) {
    const store = memoryStore();
    const get = store.cursors.get.bind(store.cursors);
    let reads = 0;
    await using team = await teamWith([], { store, leaseMs: 60 });
    const pay = probe("pay", { once: () => "order" });
    const settle = team.workflow(workflow({
      name: "settle",
      uses: [pay],
      run: async (_variables, ctx) => [await ctx.waitFor("cleared", { key: "7" }), await ctx.run(pay, {})][0],
    }));
    await team.queue.publish("cleared", "7", "in full");
    const runId = await team.queue.submit(settle);
    store.cursors.get = (name) =>
      name !== "workers" && ++reads === failsAt
        ? Promise.reject(new StoreError("The store is away.", { cause: new Error("reset") }))
        : get(name);
    await until(async () => (await team.queue.drain(), !(await store.get(runId)).lease));
    const { status, output, error } = await team.runs.get(runId);
    assert.deepEqual([failsAt, status, error, output, pay.calls.length], [
      failsAt,
      "completed",
      null,
      "in full",
      1,
    ]);
    hasFailed = reads >= failsAt;
    assert.ok(hasFailed || failsAt > 4);
  }
});
