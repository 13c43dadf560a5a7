import assert from "node:assert/strict";
import { leastOutputAllowance, outputAllowance } from "../../core/team/models.ts";

Deno.test("a written max_tokens is used as it is", () => {
  assert.equal(outputAllowance({ maxTokens: 50 }, { window: 10, maxOutputTokens: 20 }, 5), 50);
  assert.equal(leastOutputAllowance({ maxTokens: 50 }), 50);
});

Deno.test("an unwritten max_tokens leaves room to think, within the model's output and window", () => {
  assert.equal(outputAllowance({}), 32_000);
  assert.equal(outputAllowance({ reasoningEffort: "max" }), 64_000);
  assert.equal(outputAllowance({}, { maxOutputTokens: 16_384 }), 16_384);
  assert.equal(outputAllowance({}, { window: 32_000 }, 8000), 22_000);
});

Deno.test("an unwritten max_tokens is never under 4,096 plus the thinking budget", () => {
  assert.equal(outputAllowance({}, { window: 8000 }, 7000), 4096);
  const thinking = { extraParams: { thinking_budget_tokens: 40_000 } };
  assert.equal(leastOutputAllowance(thinking), 44_096);
  assert.equal(outputAllowance(thinking), 44_096);
});
