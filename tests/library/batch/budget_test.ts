import assert from "node:assert/strict";
import * as fc from "fast-check";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { afterTool, lastText, pause, probe, until } from "../../support/team.ts";
import { desk, itemsOf, shout } from "./support.ts";

for (const queue of [false, true]) {
  const where = queue ? "with workers" : "in one process";

  Deno.test(`one budget holds over reruns, at any concurrency, ${where}`, async () => {
    const plans = fc.record({
      tokens: fc.array(fc.integer({ min: 1, max: 10 }), { minLength: 3, maxLength: 15 }),
      concurrency: fc.integer({ min: 1, max: 16 }),
      raises: fc.array(fc.integer({ min: 0, max: 45 }), { minLength: 1, maxLength: 3 }),
    });
    await fc.assert(
      fc.asyncProperty(plans, async ({ tokens, concurrency, raises }) => {
        let billed = 0;
        const look = probe("look");
        await using d = await desk(
          async (request) => {
            const outputTokens = tokens[d.requests.length % tokens.length];
            billed += outputTokens;
            await pause();
            return {
              usage: { outputTokens },
              ...afterTool(request) ? { text: "done" } : { calls: [["look"]] },
            };
          },
          { store: memoryStore() },
          { tools: [look] },
        );
        if (queue) d.troupe.queue.work();
        const items = itemsOf(tokens.length);
        let budgetUsd = 1;
        for (const raise of raises) {
          budgetUsd += raise;
          const { costUsd, failed } = await d.batch(items, { budgetUsd, concurrency, queue });
          assert.ok(billed <= budgetUsd, `$${billed} of $${budgetUsd}`);
          assert.ok(!failed || budgetUsd - billed <= 10, `gave up at $${billed} of $${budgetUsd}`);
          assert.equal(costUsd, billed);
        }
        assert.equal((await d.batch(items, { concurrency })).completed, items.length);
        assert.deepEqual([d.requests.length, look.calls.length], [2 * items.length, items.length]);
      }),
      { seed: 6, numRuns: 12 },
    );
  });

  Deno.test(`a spent budget starts no run for the rest of the items, ${where}`, async () => {
    await using d = await desk(shout, { store: memoryStore() });
    if (queue) d.troupe.queue.work();
    const { completed, failed } = await d.batch(itemsOf(200), { budgetUsd: 22, concurrency: 4, queue });
    assert.deepEqual([completed, failed, d.requests.length], [3, 197, 3]);
    const { run_id, error } = d.lines().at(-1);
    assert.deepEqual([run_id, error.code], [null, "budget_exceeded"]);
    assert.match(error.message, /spent \$15 of its \$22/);
  });

  Deno.test(`an item's own limits hold inside a budget, ${where}`, async () => {
    await using d = await desk();
    if (queue) d.troupe.queue.work();
    for (const limits of [{ costUsd: 9 }, { tokens: 1 }]) {
      assert.equal((await d.batch(itemsOf(2), { budgetUsd: 1000, limits, queue })).failed, 2);
      assert.match(
        d.lines()[0].error.message,
        limits.tokens ? /higher tokens limit/ : /higher cost_usd limit/,
      );
    }
    assert.equal(d.requests.length, 0);
  });
}

Deno.test("what changed and removed items cost stays counted", async () => {
  await using d = await desk();
  await d.batch(itemsOf(3), { budgetUsd: 25 });
  const { completed, costUsd } = await d.batch([{ message: "a" }, { message: "b" }], { budgetUsd: 25 });
  assert.deepEqual([completed, costUsd], [1, 20]);
});

Deno.test("a model with no price is refused under a budget, and has no cost without one", async () => {
  await using d = await desk();
  await assert.rejects(
    d.batch(itemsOf(1), { model: "scripted/model", budgetUsd: 1 }),
    /price of .* is unknown/,
  );
  assert.equal((await d.batch(itemsOf(1), { model: "scripted/model" })).costUsd, null);
});

Deno.test("items that a stopped batch left with workers are counted before more are sent", async () => {
  await using d = await desk((request) => lastText(request));
  const stop = new AbortController();
  const options = { budgetUsd: 24, concurrency: 2, queue: true };
  const first = d.batch(itemsOf(6), { ...options, signal: stop.signal });
  await until(async () => (await d.troupe.runs.list()).length === 2);
  stop.abort();
  assert.deepEqual([(await first).completed, new Set(d.column("status"))], [0, new Set(["pending"])]);
  const second = d.batch(itemsOf(6), options);
  d.troupe.queue.work();
  assert.deepEqual([(await second).costUsd, d.requests.length], [15, 3]);
});
