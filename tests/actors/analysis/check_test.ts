import assert from "node:assert/strict";
import { chartOf, check, toMermaid } from "../../../actors/analysis/mod.ts";
import { assertLines } from "../../core/config/support.ts";
import { agent, flow, graph, machine, teamOf } from "./support.ts";

async function boundOf(definitions, limits, options) {
  const { errors, bounds } = await check(
    teamOf(definitions, { limits }),
    options,
  );
  assert.deepEqual(errors, []);
  return bounds[definitions[0].name];
}
const callsOf = async (...given) => (await boundOf(...given)).modelCalls;
/** An agent that makes at most `2 * replies` calls, as a summary may come before each reply. */
const replying = (name, replies, rest) => agent(name, { maxIterations: replies, ...rest });
const [one, three] = [replying("one", 1), replying("three", 3)];
const map = (name, run, maxItems) => ({
  type: "map",
  name,
  over: "vars.x",
  run,
  maxItems,
});

Deno.test("an agent's bound counts summaries, output retries, planning and its dearest model", async () => {
  const model = { id: "lab/m", maxTokens: 100 };
  assert.deepEqual(await boundOf([replying("a", 3, { model })]), {
    modelCalls: 6,
    outputTokens: 600,
    costUsd: 0.0072,
  });
  assert.equal(
    await callsOf([
      replying("a", 3, { outputSchema: {}, planning: { depth: 3 } }),
    ]),
    16,
  );
  assert.equal(
    (await boundOf([
      replying("a", 1, { model, fallback: [{ ...model, maxTokens: 500 }] }),
    ])).outputTokens,
    1000,
  );
  assert.equal(
    (await boundOf([
      replying("a", 1, {
        model,
        planning: { model: { ...model, maxTokens: 500 } },
      }),
    ]))
      .outputTokens,
    2200,
  );
  assert.equal(
    (await boundOf([replying("a", 1, { model })], {}, { model: "lab/free" }))
      .outputTokens,
    200,
  );
});

Deno.test("dollars are bounded only where prices and windows allow", async () => {
  const costOf = async (model) => (await boundOf([replying("a", 1, { model })])).costUsd;
  assert.deepEqual(
    await Promise.all(
      ["lab/cached", "lab/free", "lab/windowless", "lab/x"].map(costOf),
    ),
    [
      0.004,
      0,
      null,
      null,
    ],
  );
});

Deno.test("a workflow's bound follows its structure", async () => {
  assert.equal(
    await callsOf([
      flow("loop", "w", ["three", "tally"], { maxIterations: 4 }),
      three,
    ]),
    24,
  );
  assert.equal(
    await callsOf([flow("parallel", "w", ["one", "three", "one"]), one, three]),
    10,
  );
  assert.equal(
    await callsOf([
      flow("dag", "w", [{ name: "one" }, { name: "x", run: "three" }]),
      one,
      three,
    ]),
    8,
  );
  assert.equal(
    await callsOf([
      graph("w", "tally", ["tally", "one", "true"], ["tally", "three"], [
        "one",
        "__END__",
      ]),
      one,
      three,
    ]),
    6,
  );
  assert.equal(await callsOf([flow("swarm", "w", ["three"]), three]), 6);
});

Deno.test("whatever can repeat freely is bounded by the pool of steps", async () => {
  const limits = { maxSteps: 7 };
  assert.equal(
    await callsOf([graph("w", "one", ["one", "one", "true"]), one], limits),
    14,
  );
  assert.equal(
    await callsOf([graph("w", "tally", ["tally", "tally"])], limits),
    0,
  );
  assert.equal(
    await callsOf([flow("swarm", "w", ["one", "three"]), one, three], limits),
    14,
  );
  assert.equal(
    await callsOf([replying("a", 1, { canCall: ["a"] })], limits),
    14,
  );
  assert.equal(
    await callsOf([replying("a", 1, { canCall: ["a"] })], { maxDepth: 0 }),
    2,
  );
});

Deno.test("each element of a map has its own pool, and the map takes one step", async () => {
  assert.equal(
    await callsOf([map("w", "three", 50), three], { maxSteps: 2 }),
    200,
  );
  assert.equal(
    await callsOf([
      graph("w", "m", ["m", "m", "true"]),
      map("m", "one", 5),
      one,
    ], { maxSteps: 3 }),
    30,
  );
  const recursive = [replying("a", 1, { canCall: ["m"] }), map("m", "a", 5)];
  assert.equal(await callsOf(recursive, { maxSteps: 3, maxDepth: 1 }), 30);
  assert.equal(await callsOf(recursive, { maxSteps: 3, maxDepth: 2 }), 450);
  assert.equal(await callsOf(recursive, { maxDepth: 1000 }), null);
});

Deno.test("an adapter or a machine makes a bound unknown, for its callers too", async () => {
  const unknown = { modelCalls: null, outputTokens: null, costUsd: null };
  assert.deepEqual(
    await boundOf([
      agent("a", { canCall: ["b"] }),
      agent("b", { adapter: "other" }),
    ]),
    unknown,
  );
  assert.deepEqual(await boundOf([agent("a", { model: "other/x" })]), unknown);
  assert.deepEqual(
    await boundOf([flow("sequential", "w", ["mine"]), machine("mine")]),
    unknown,
  );
});

Deno.test("an agent needs a model, and a dollar limit needs prices", async () => {
  const team = teamOf([agent("a"), agent("b", { adapter: "other" })], {
    defaultModel: undefined,
    limits: { costUsd: 1 },
  });
  assertLines((await check(team)).errors, [/^agents.a: .*--model/]);
  assertLines((await check(team, { model: "lab/m" })).errors, []);
  assertLines((await check(team, { model: "lba/m" })).errors, [
    /^--model: .*"lab"/,
  ]);
  assertLines((await check(team, { model: "lab/x" })).errors, [
    /lab\/x has no known price/,
  ]);
});

Deno.test("check warns of dead nodes, endless cycles, retired models and missing keys", async () => {
  const { errors, warnings } = await check(teamOf([
    agent("a", { model: "lab/old", fallback: ["keyed/x", "keyed/y"] }),
    agent("b", { model: { id: "keyed/x", apiKey: "given-in-code" } }),
    graph("trap", "a", ["a", "b"], ["b", "a"], ["b", "tally", "true"]),
    graph("open", "a", ["a", "b"], ["b", "a", "true"]),
    graph("routed", "a", { from: "a", to: ["a"], route: () => null }),
  ]));
  assertLines([...errors, ...warnings], [
    /trap.edges.2.to: The node "tally" is unreachable/,
    /trap.entry: The cycle a → b → a has no way out/,
    /trap.edges.2: This edge is never tried/,
    /^agents.a.model: lab\/old is retired/,
    /^agents.a.fallback.0: Set KEYED_KEY/,
  ]);
});

Deno.test("chains of 10,000 nodes, needs, nestings and hand-offs are checked and drawn", async () => {
  const chain = (make) => Array.from({ length: 10_000 }, (_, index) => make(index));
  const team = teamOf([
    ...chain((n) => agent(`a${n}`, { maxIterations: 1, canCall: [`a${n + 1}`] })),
    agent("a10000", { tools: ["pay"] }),
    ...chain((n) =>
      flow(
        "sequential",
        `w${n}`,
        n < 9999 ? [`w${n + 1}`, `w${n + 1}`] : ["a0"],
      )
    ),
    graph("g", "a0", ...chain((n) => [`a${n}`, `a${n + 1}`])),
    flow(
      "dag",
      "d",
      chain((n) => ({ name: `a${n}`, needs: [`a${(n + 1) % 10_000}`] })),
    ),
  ], { policies: [{ from: "w0", neverReaches: "pay" }] });
  const { errors, bounds } = await check(team);
  assertLines(errors, [
    /cycle: a0 → a1 .* … .* a9999 → a0\./,
    /nest over 200 levels/,
    /w0 → w1 .* … .* a10000 → pay\./,
  ]);
  assert.deepEqual([bounds.g.modelCalls, bounds.w0.modelCalls], [200, 200]);
  for (const name of ["g", "d", "w0", "a0"]) {
    assert.match(toMermaid(chartOf(team, name)), /->/);
  }
  assert.ok(chartOf(team, "w0").nodes.length < 1000);
});
