import assert from "node:assert/strict";
import * as fc from "fast-check";
import { drawChart } from "../../../apps/studio/web/chart/layout.ts";
import { lightsOf } from "../../../apps/studio/web/chart/lights.ts";
import { statusOf } from "../../../apps/studio/web/run/span.ts";
import { Trace } from "../../../apps/studio/web/run/trace.ts";
import { afterTool, says, teamWith, who } from "../../support/team.ts";

const agent = (name: string, rest = {}) => ({ name, system_prompt: name, ...rest });
const config = {
  agents: [agent("a"), agent("b"), agent("c"), agent("boss", { can_call: ["b", "c"] }), agent("desk")],
  workflows: [
    { name: "twice", type: "sequential", steps: ["a", "b", "a"] },
    { name: "again", type: "loop", steps: ["a", "b"], max_iterations: 2 },
    { name: "each", type: "map", over: "[1, 2, 3]", run: "a" },
    { name: "crowd", type: "swarm", steps: ["desk", "a", "b"] },
    {
      name: "plan",
      type: "dag",
      steps: [{ name: "first", run: "boss" }, { name: "a" }, { name: "each", needs: ["first", "a"] }],
    },
    {
      name: "route",
      type: "graph",
      entry: "a",
      edges: [{ from: "a", to: "b", when: "false" }, { from: "a", to: "a", when: "false" }, {
        from: "a",
        to: "c",
      }, { from: "c", to: "__END__" }],
    },
  ],
};

const CALLS = { boss: ["handoff_to_c", { query: "Help" }], desk: ["transfer_to_b"] };
const start = () =>
  teamWith(
    (request) =>
      CALLS[who(request)] && !afterTool(request) ? { calls: [CALLS[who(request)]] } : says(request),
    { config },
  );

const LIT = {
  twice: ["twice a b a", "a>b b>a"],
  again: ["again a×2 b×2", "a>b b>a"],
  crowd: ["crowd desk b", "desk>b"],
  plan: ["plan first a each c a×3", "first>each a>each first>c"],
  route: ["route start a c end", "start>a a>c c>end"],
};

for (const [name, expected] of Object.entries(LIT)) {
  Deno.test(`a run of "${name}" lights the steps and arrows that it took, and no others`, async () => {
    await using troupe = await start();
    const chart = await troupe.chart(name);
    const trace = new Trace(await Array.fromAsync(troupe.run(name, "Go")));
    const { visits, taken } = lightsOf(chart, trace);
    const nameOf = (id) => chart.nodes.find((node) => node.id === id)!.name;
    const steps = chart.nodes.filter(({ id }) => visits.has(id))
      .map(({ id, name }) => visits.get(id)!.length > 1 ? `${name}×${visits.get(id)!.length}` : name);
    const arrows = chart.edges.filter((edge) => taken.has(edge)).map(({ from, to }) =>
      `${nameOf(from)}>${nameOf(to)}`
    );
    assert.deepEqual([steps.join(" "), arrows.join(" ")], expected);
    assert.deepEqual([...new Set(trace.spans.map(statusOf))], ["completed"]);
  });
}

Deno.test("every step is drawn inside its workflow and clear of the others, with every arrow", async () => {
  await using troupe = await start();
  for (const { name } of troupe.list()) {
    const chart = await troupe.chart(name);
    const { boxes, arrows, ...whole } = drawChart(chart);
    assert.deepEqual([boxes.length, arrows.length], [chart.nodes.length, chart.edges.length]);
    assert.ok(arrows.flatMap(({ points }) => points).every(({ x, y }) => x >= 0 && y >= 0), name);
    for (const box of boxes) {
      const around = boxes.find(({ node }) => node.id === box.node.parent) ?? { x: 0, y: 0, ...whole };
      assert.ok(Math.abs(shared(box, around) - box.width * box.height) < 1, `${box.node.name} in ${name}`);
      const siblings = boxes.filter((other) => other !== box && other.node.parent === box.node.parent);
      assert.ok(siblings.every((other) => shared(box, other) === 0), `${box.node.name} in ${name}`);
    }
  }
});

Deno.test("any graph is drawn, with its cycles and its repeated arrows", () => {
  const id = fc.nat(4).map((index) => `n${index + 1}`);
  const edge = fc.record({
    from: id,
    to: id,
    type: fc.constant("next" as const),
    label: fc.constantFrom(undefined, "vars.x"),
  });
  const nodes = Array.from(
    { length: 6 },
    (_, index) => ({
      id: `n${index}`,
      name: "step",
      type: "graph" as const,
      path: [],
      parent: index ? "n0" : undefined,
    }),
  );
  fc.assert(
    fc.property(fc.array(edge, { maxLength: 14, size: "max" }), (edges) => {
      const { arrows } = drawChart({ nodes, edges });
      assert.equal(arrows.length, edges.length);
      assert.ok(arrows.flatMap(({ points }) => points).every(({ x, y }) => Number.isFinite(x + y)));
    }),
    { seed: 7, numRuns: 200 },
  );
});

Deno.test("text streams into its model call, and a retry voids it", () => {
  const base = { runId: "run", key: "/a#0:model#0", path: ["a"], time: new Date().toISOString() };
  const delta = (text: string) => ({ ...base, type: "text.delta" as const, text });
  const trace = new Trace([delta("Hel"), delta("lo")]);
  assert.equal(trace.find(base.key)!.text, "Hello");
  const error = { code: "stream_interrupted" as const, message: "It broke." };
  trace.add({ ...base, type: "model.retrying", seq: 1, model: "m", error, delayMs: 1 });
  trace.add(delta("Hi"));
  assert.equal(trace.find(base.key)!.text, "Hi");
});

/** The area that two boxes share. */
function shared(one, other) {
  const along = (start, size) =>
    Math.max(
      0,
      Math.min(one[start] + one[size], other[start] + other[size]) - Math.max(one[start], other[start]),
    );
  return along("x", "width") * along("y", "height");
}
