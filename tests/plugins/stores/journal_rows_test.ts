import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { pack, unpack } from "../../../plugins/stores/sql/journal_rows.ts";
import { expand } from "../../../plugins/stores/sql/phrases.ts";
import { AWKWARD, TIME } from "./fixtures.ts";

const read = (entries, count) => unpack({ first_seq: 1, last_seq: count, entries }, "journal").next().value;

Deno.test("a row gives back any entries as they were", () => {
  const text = fc.oneof(
    fc.constantFrom("", "0", "/a#0", "\x01a", ',"step.started","/', '},""]', "$&", AWKWARD),
    fc.string(),
  );
  const times = fc.oneof(
    fc.date({ noInvalidDate: true }).map((date) => date.toISOString()),
    fc.constantFrom(
      TIME,
      "1970-01-01T00:00:00.000Z",
      "2030-01-02T03:04:05Z",
      "2030-01-02T03:04:05.678+01:00",
      "2030-02-31T00:00:00.000Z",
      "",
    ),
  );
  const entry = fc.record({
    time: times,
    type: fc.oneof(fc.constantFrom("step.started", "action.started"), text),
    key: text,
    data: fc.dictionary(
      fc.constantFrom("kind", "name", "safety", "output"),
      fc.oneof(text, fc.constant("unsafe")),
    ),
    hash: text,
  }, { requiredKeys: ["time", "type", "key", "data"] });
  fc.assert(
    fc.property(fc.array(entry), (drawn) => {
      const entries = JSON.parse(JSON.stringify(drawn.map((each, index) => ({ seq: index + 1, ...each }))));
      assert.deepEqual(read(pack(entries), entries.length), entries);
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("a row with an unknown code, an impossible time or no key is damaged", () => {
  for (const row of ['[[1\x01?"",{}]]', '[[1e99,"t","",{}]]', '[[1,"t",0,{}]]']) {
    assert.throws(() => read(row, 1), /journal is damaged/);
  }
});

Deno.test("the codes stand for what they did when stores were written with them", () => {
  const codes = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((letter) => `\x01${letter}`);
  assert.equal(
    createHash("sha256").update(expand(codes.join("\n"))).digest("hex").slice(0, 16),
    "2dbaf5cd27c1016e",
  );
});
