import assert from "node:assert/strict";
import { desk, itemsOf } from "./support.ts";

/** An item calls `tool`, and then fails on its answer until `mend` is called. */
async function failingAfter(safety, tool = "pay") {
  const keys = [];
  let answer = "not JSON";
  const run = (_args, { idempotencyKey }) => void keys.push(idempotencyKey);
  const pay = { name: tool, description: "Pays", run, ...safety };
  const toolsets = [{ name: "bank", list: () => Promise.resolve([pay]) }];
  const d = await desk(
    ({ messages }) => messages.length === 1 ? { calls: [[tool]] } : answer,
    { plugins: [{ name: "bank", toolsets }] },
    { model: undefined, tools: [tool === "pay" ? pay : "bank"], outputSchema: { type: "object" } },
  );
  await d.batch(itemsOf(1));
  assert.deepEqual([d.lines()[0].error.code, keys.length], ["output_invalid", 1]);
  answer = "{}";
  return Object.assign(d, { keys, pay });
}

for (const tool of ["pay", "bank__pay"]) {
  Deno.test(`a rerun does not give the keyed tool ${tool} a second key`, async () => {
    await using d = await failingAfter({ idempotent: true }, tool);
    const [before] = d.column("run_id");
    await d.batch(itemsOf(1));
    assert.deepEqual([d.column("run_id"), d.keys.length], [[before], 1]);
  });

  Deno.test(`a call of ${tool} that was recorded with no mark is harmless where the tool is readOnly`, async () => {
    await using d = await failingAfter({ idempotent: true }, tool);
    d.pay.readOnly = true;
    assert.equal((await d.batch(itemsOf(1))).completed, 1);
  });
}

Deno.test("an item that has only read starts afresh, also where its run is gone", async () => {
  for (const pruned of [false, true]) {
    await using d = await failingAfter({ idempotent: true, readOnly: true });
    if (pruned) await d.troupe.store.delete(d.column("run_id")[0]);
    assert.equal((await d.batch(itemsOf(1))).completed, 1);
  }
});

Deno.test("an item that acted and whose run is gone is done again only under another id", async () => {
  await using d = await failingAfter({});
  await d.troupe.store.delete(d.column("run_id")[0]);
  for (let rerun = 0; rerun < 2; rerun++) {
    await d.batch(itemsOf(1));
    assert.deepEqual([d.lines()[0].error.code, d.keys.length], ["not_found", 1]);
    assert.match(d.lines()[0].error.message, /has called pay.*another id/);
  }
  assert.equal((await d.batch([{ id: "again", message: "m0" }])).completed, 1);
  assert.equal(d.keys.length, 2);
});
