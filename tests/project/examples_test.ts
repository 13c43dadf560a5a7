import assert from "node:assert/strict";
import { join } from "node:path";
import { createTroupe } from "../../mod.ts";
import { KEY_ENV } from "../support/keys.ts";
import { scripted } from "../../testing/mod.ts";
import { CHECKOUT, exec, IN_CHECKOUT } from "../support/checkout.ts";

const load = (file, options = {}) => createTroupe({ config: join(CHECKOUT, file), env: KEY_ENV, ...options });

for (
  const [name, output] of [["one_agent", /sky blue/], [
    "agent_with_tools",
    /calculator gave 36/,
  ], ["embedding", /waits\.\n.* = 59\.97/]]
) {
  Deno.test(`the example ${name}.ts runs with no key`, async () => {
    assert.match(
      await exec(
        [Deno.execPath(), "run", "-RE", ...IN_CHECKOUT, `examples/${name}.ts`],
        CHECKOUT,
        { TROUPE_MODEL: "local/rules" },
      ),
      output,
    );
  });
}

Deno.test("the shipped workflow runs with no key", async () => {
  await using troupe = await load("agents.yaml");
  assert.match(
    await troupe.run("panel", "What is 12 * 12, and what is 5 km in miles?")
      .text(),
    /= 144.*3\.1068/s,
  );
  assert.match(
    await troupe.run("reception", "What is 12 * 12?").text(),
    /= 144/,
  );
});

Deno.test("the example pipeline gives the writer the researcher's facts", async () => {
  const script = scripted(["A marathon is 42 km.", "Run!"]);
  await using troupe = await load("examples/pipeline.yaml", {
    plugins: [script],
    model: script.model,
  });
  assert.equal(await troupe.run("article", "How far?").text(), "Run!");
  assert.match(script.requests[1].system, /A marathon is 42 km/);
});

Deno.test("the example review graph goes round until the reviewer accepts", async () => {
  const verdict = (verdict) => ({ json: { verdict, notes: "" } });
  const script = scripted([
    "first",
    verdict("revise"),
    "second",
    verdict("accept"),
    "final",
  ]);
  await using troupe = await load("examples/review_graph.yaml", {
    plugins: [script],
    model: script.model,
  });
  assert.equal(await troupe.run("review", "Write.").text(), "final");
  assert.match(script.requests[4].system, /second$/);
});

Deno.test("the example hierarchy hands a sum down two levels with no key", async () => {
  await using troupe = await load("examples/hand_offs.yaml");
  assert.match(
    await troupe.run("director", "What is 1250 * 12?").text(),
    /finance.*accountant.*15000/,
  );
});
