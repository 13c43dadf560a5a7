import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseKeepingDigits } from "../../core/util/json.ts";

Deno.test("a whole number keeps its digits, wherever it stands and however long it is", () => {
  const digits = fc.stringMatching(/^-?[1-9]\d{12,20}$/);
  fc.assert(
    fc.property(fc.nat(40), digits, (padding, text) => {
      const expected = Number.isSafeInteger(Number(text)) ? Number(text) : text;
      assert.equal(parseKeepingDigits(" ".repeat(padding) + text), expected);
      assert.deepEqual(parseKeepingDigits(`${" ".repeat(padding)}[1,${text},2]`), [1, expected, 2]);
    }),
    { seed: 16, numRuns: 2000 },
  );
});
