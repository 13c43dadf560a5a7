import assert from "node:assert/strict";
import * as fc from "fast-check";
import { loadCel } from "../../core/team/expression.ts";
import { parseTemplate } from "../../core/team/template.ts";
import { fromWire, toWire } from "../../core/util/wire.ts";
import { State, StateValidationError } from "../../mod.ts";

await loadCel();

Deno.test("a State never changes: each method gives a new one", () => {
  const list = [1];
  const first = new State({ maxSteps: 1 });
  const second = first.addMessage({ role: "assistant", content: "hi" }).setVariable("list", list).countStep();
  list.push(2);
  assert.deepEqual([first.messages, first.variables, first.stepCount], [[], {}, 0]);
  assert.deepEqual([second.content, second.variables, second.stepCount], ["hi", { list: [1] }, 1]);
  assert.equal(second.updatedAt, second.messages[0].timestamp);
  for (
    const change of [
      () => second.stepCount = 0,
      () => second.messages.pop(),
      () => second.variables.list.push(3),
      () => second.messages[0].content = "",
    ]
  ) {
    assert.throws(change, TypeError);
  }
  assert.throws(() => second.countStep(), { code: "max_steps" });
});

Deno.test("a State refuses what is not JSON, or not a message", () => {
  const state = new State();
  for (const value of [() => {}, 1n, NaN, new Map([[1, 2]])]) {
    assert.throws(() => state.setVariable("odd", value), /"odd"/);
  }
  assert.throws(() => state.addMessage({ role: "robot", content: "" }), StateValidationError);
  assert.throws(() => state.addMessage({ role: "user", content: [{ type: "film" }] }), StateValidationError);
});

Deno.test("users' own keys cross the wire unchanged", async () => {
  await fc.assert(
    fc.property(
      fc.dictionary(
        fc.oneof(fc.string(), fc.constantFrom("camelKey", "snake_key", "__proto__")),
        fc.jsonValue(),
      ),
      (own) => {
        const plain = JSON.parse(JSON.stringify(own));
        const result = { runId: "r", variables: plain, output: plain, waiting: [{ arguments: plain }] };
        assert.deepEqual(toWire(result), {
          run_id: "r",
          variables: plain,
          output: plain,
          waiting: [{ arguments: plain }],
        });
        assert.deepEqual(fromWire(toWire(result)), result);
      },
    ),
    { seed: 1 },
  );
});

Deno.test("a template keeps text with no expression as it is, and never evaluates what it inserts", async () => {
  const scraps = fc.array(
    fc.constantFrom("{", "}", "{{", "}}", " ", "\n", "x", "$&", "'", '"', "variables", "é"),
  ).map((parts) => parts.join(""));
  await fc.assert(
    fc.property(scraps, scraps, (text, value) => {
      const inserted = `{{ input }}${value}`;
      const bindings = { vars: { value: inserted }, input: "never", last: "", steps: {} };
      assert.equal(parseTemplate(text)(bindings), text);
      assert.equal(
        parseTemplate(`${text} {{ vars.value }} ${text}`)(bindings),
        `${text} ${inserted} ${text}`,
      );
    }),
    { seed: 2, numRuns: 500 },
  );
});

Deno.test("any template either loads or is refused with the place at fault", async () => {
  const scraps = fc.array(
    fc.constantFrom("{{", "}}", "{{ vars", ".a", "[0]", " + ", "'}}'", "input", "(", ")", " ", "{"),
    { maxLength: 12 },
  );
  await fc.assert(
    fc.property(scraps, (parts) => {
      try {
        assert.equal(typeof parseTemplate(parts.join("")), "function");
      } catch (error) {
        assert.match(error.message, /\{\{/);
      }
    }),
    { seed: 3, numRuns: 1000 },
  );
});
