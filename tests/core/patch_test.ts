import assert from "node:assert/strict";
import * as fc from "fast-check";
import { applyPatch, diff } from "../../core/util/patch.ts";

const SEEDED = { seed: 1, numRuns: 300 };
const stored = (value: unknown) => JSON.parse(JSON.stringify(value));
const patched = (before: unknown, after: unknown) => applyPatch(stored(before), stored(diff(before, after)));

// Few names and values, so that two samples have much in common.
const names = fc.constantFrom("a", "b", "c", "0", "1", "constructor", "__proto__", "keep", "value");
const long = fc.tuple(fc.constantFrom("", "x", "😀"), fc.constantFrom("", "x", "😁"))
  .map(([start, end]) => start + "x".repeat(200) + end);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, 1, true, ""),
    long,
    fc.array(tie("json"), { maxLength: 6 }),
    fc.dictionary(names, tie("json"), { maxKeys: 6 }),
  ),
}));

Deno.test("a stored patch turns any value into any other", () => {
  fc.assert(
    fc.property(json.map(stored), json.map(stored), (before, after) => {
      assert.deepEqual(patched(before, after), after);
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

Deno.test("a stored patch makes any edit to a list inside an object", () => {
  const list = fc.array(json, { maxLength: 8 }).map(stored);
  fc.assert(
    fc.property(list, fc.nat(8), fc.nat(3), list, (items, at, removed, added) => {
      const after = { id: 1, items: items.toSpliced(at, removed, ...added) };
      assert.deepEqual(patched({ id: 1, items }, after), after);
    }),
    SEEDED,
  );
});

Deno.test("the patch for an append holds only what was appended", () => {
  const items = Array.from({ length: 1000 }, (_, index) => ({ index }));
  assert.deepEqual(diff(items, [...items, "last"]), { keep: [1000, 0], value: ["last"] });
  assert.deepEqual(diff("x".repeat(1000), `${"x".repeat(1000)}end`), { keep: [1000, 0], value: "end" });
});
