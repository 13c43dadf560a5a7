import assert from "node:assert/strict";
import { Fuzzer } from "./fuzz.ts";
import { TARGETS } from "./targets.ts";

Deno.test("every target takes its seeds, and survives a few mutations of them", async () => {
  for (const target of TARGETS) {
    for (const seed of target.seeds) await target.check(seed, (whole) => [whole]);
    const fuzzer = new Fuzzer(target);
    await fuzzer.run(1, 10);
    assert.deepEqual([...fuzzer.faults.values()], [], target.name);
  }
});

Deno.test("the fuzzer reports a crash once, and does not report a refusal", async () => {
  const check = (text) => JSON.parse(text).items.map(String);
  const fuzzer = new Fuzzer({ name: "careless", seeds: ['{"items":[1]}'], refusal: /JSON/, check });
  await fuzzer.run(1, 30);
  assert.ok(fuzzer.refused > 0);
  assert.deepEqual([...fuzzer.faults.values()].map(({ error }) => error.name), ["TypeError"]);
});
