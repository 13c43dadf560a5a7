import assert from "node:assert/strict";
import { z } from "zod";
import { workflow } from "../../../mod.ts";
import { teamWith } from "../../support/team.ts";

/** Sends a misfit and then a fit, and counts how often the fit had the function run. */
async function replaysFor(schema) {
  await using team = await teamWith([]);
  let starts = 0;
  const paid = team.workflow(workflow({
    name: "paid",
    run: (_input, ctx) => (starts++, ctx.waitFor("paid", { schema })),
  }));
  const runId = await team.queue.submit(paid);
  await team.queue.drain();
  await assert.rejects(team.queue.signal(runId, "paid", 3), /does not fit its schema/);
  const [before, { length: seq }] = [starts, await team.store.entries(runId)];
  await team.queue.signal(runId, "paid", 4, { idempotencyKey: "k" });
  const replays = starts - before;
  assert.deepEqual((await team.store.commands(runId, 0)).map(({ origin }) => origin), [{ key: "k", seq }]);
  await team.queue.drain();
  assert.equal((await team.runs.get(runId)).output, 4);
  return replays;
}

Deno.test("a signal's sender replays its run only where the schema is code", async () => {
  assert.equal(await replaysFor({ type: "number", multipleOf: 2 }), 0);
  assert.equal(await replaysFor(z.number().refine((sum) => sum % 2 === 0)), 1);
});
