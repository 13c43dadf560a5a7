import assert from "node:assert/strict";
import { findErrors } from "../../../actors/analysis/errors.ts";
import { reachable } from "../../../core/team/links.ts";
import { assertLines } from "../../core/config/support.ts";
import { agent, flow, graph, teamOf, tool } from "./support.ts";

const expect = async (definitions, patterns, settings) =>
  assertLines(await findErrors(teamOf(definitions, settings)), patterns);
const [a, b] = [agent("a"), agent("b")];

Deno.test("a sound team has no errors, even with a cycle of hand-offs", async () => {
  await expect([
    agent("a", {
      tools: ["pay", "files", tool("own")],
      memory: true,
      canCall: ["b", "w"],
      approval: [
        "pay",
        "own",
        "files",
        "files__write",
        "remember",
        "handoff_to_b",
        "transfer_to_b",
      ],
    }),
    agent("b", {
      canCall: ["a"],
      tools: ["files__read"],
      approval: ["files"],
      model: "OTHER/x",
      adapter: "Other",
    }),
    flow("loop", "w", ["a", "tally", () => {}], { until: () => true }),
    flow("swarm", "s", ["a"], { entry: "b" }),
  ], []);
});

Deno.test("unknown names come with the nearest known one, or another mend", async () => {
  await expect([
    agent("clerk", {
      model: "lba/m",
      fallback: ["lab/", "nowhere/m", {}],
      tools: ["pya", "clerk", {}],
      canCall: ["clerc"],
      adapter: "othr",
    }),
    flow("sequential", "w", ["somebody"], { tools: ["fils"] }),
  ], [
    /^agents.clerk.can_call.0: .*Did you mean "clerk"/,
    /^agents.clerk.model: There is no provider "lba". Did you mean "lab"/,
    /fallback.0: "lab\/" names no model/,
    /fallback.1: .*Declare it under providers/,
    /fallback.2: Expected "provider\/name"/,
    /tools.0: .*Did you mean "pay"/,
    /tools.1: .*can_call/,
    /tools.2: .*a run function/,
    /adapter: .*Did you mean "other"/,
    /^workflows.w.steps.0: .*"somebody". Declare it/,
    /^workflows.w.tools.0: .*"files"/,
  ]);
});

Deno.test("numbers in code have the ranges that files have", async () => {
  await expect([
    agent("a", {
      maxIterations: 0,
      model: { id: "lab/m", topP: 2, topK: null },
      context: { maxTurns: "2" },
      planning: { depth: NaN },
      memory: { maxResults: 0 },
    }),
    { type: "map", name: "m", over: "vars.x", run: "a", concurrency: 1.5 },
  ], [
    /^limits.timeout_ms: .*2147483647/,
    /model.top_p: Expected a number from 0 to 1, but found 2/,
    /^agents.a.max_iterations/,
    /context.max_turns: .*found "2"/,
    /planning.depth: .*NaN/,
    /memory.max_results/,
    /^workflows.m.concurrency: Expected a whole number of 1 or more/,
  ], { limits: { timeoutMs: 2 ** 31 } });
});

Deno.test("names, expressions, templates and schemas are checked before a run", async () => {
  await expect([
    agent("a b", {
      systemPrompt: "{{ vars. }}",
      outputSchema: { "~standard": { validate() {} } },
    }),
    flow("loop", "__END__", [], { until: "var.x" }),
    { type: "map", name: "m", over: "[", run: "tally" },
  ], [
    /not a valid name/,
    /system_prompt: .*CEL/,
    /output_schema: Cannot describe/,
    /reserved/,
    /at least one step/,
    /until: .*var/,
    /over: .*CEL/,
  ]);
});

Deno.test("an approval that would guard nothing is an error", async () => {
  await expect([
    agent("a", {
      tools: ["ping", "files__read"],
      canCall: ["b"],
      approval: ["remember", "files__write", "b"],
    }),
    b,
  ], [
    /approval.0: "remember" is not among.*policy/,
    /approval.1/,
    /approval.2: .*Did you mean "handoff_to_b"/,
  ]);
});

Deno.test("a graph's edges must make sense", async () => {
  const router = { from: "b", to: ["a", "ghost"], route: () => null };
  await expect([
    a,
    b,
    graph("g", "a", ["a", "b"], ["a", "END"], router, ["b", "a"], [
      "__END__",
      "a",
      "1 +",
    ]),
    graph("h", "__END__"),
  ], [
    /edges.1.to: .*Did you mean "__END__"/,
    /edges.2.to: .*"ghost"/,
    /edges.4.from: Nothing runs after/,
    /edges.1: "a" has two edges without a condition/,
    /edges.3: "b" has two/,
    /edges.4.when: .*CEL/,
    /h.entry: .*cannot start/,
  ]);
});

Deno.test("in a graph a name means the step given under it, and two steps cannot share one", async () => {
  function step() {}
  await expect([graph("g", step, ["step", step, "true"])], []);
  await expect([graph("g", step, [step, function step() {}])], [
    /edges.0.to: Two different steps here are named "step"/,
  ]);
  const anotherTeams = { definition: agent("a"), transition() {} };
  await expect([agent("c", { canCall: ["a", anotherTeams] }), a], [
    /can_call.1: Two different/,
  ]);
});

Deno.test("a DAG's needs must exist and form no cycle", async () => {
  const steps = [
    { name: "first", run: "a", needs: ["last"] },
    {
      name: "last",
      run: "a",
      needs: ["first", "frist"],
      input: "{{ steps. }}",
      tools: ["nope"],
    },
    { name: "last", run: "a" },
    { name: "a", needs: ["a"] },
    { name: "unbound" },
  ];
  await expect([a, flow("dag", "d", steps)], [
    /steps.4.name: There is no agent/,
    /steps.2.name: Two steps/,
    /steps.1.needs.1: .*"first"\?/,
    /steps.0.needs: .*first → last → first/,
    /steps.3.needs: .*a → a/,
    /steps.1.input/,
    /steps.1.tools.0/,
  ]);
});

Deno.test("a workflow cannot contain itself, and a swarm holds only agents", async () => {
  await expect([
    a,
    flow("sequential", "x", ["a", "y"]),
    flow("parallel", "y", ["x"]),
    flow("swarm", "s", ["a", "tally"]),
  ], [
    /^workflows.s.steps.1: "tally" is not an agent/,
    /^workflows.x.steps.1: .*x → y → x/,
  ]);
});

Deno.test("a definition from untyped code that lacks a part is reported, and breaks nothing else", async () => {
  const broken = [
    flow("sequential", "x", ["a", undefined]),
    flow("dag", "d"),
    { type: "graph", name: "g", entry: "a", edges: [{ from: "a" }] },
    agent("c", { tools: "pay" }),
    { type: "map", name: "m", run: "a" },
    flow("pipeline", "p", ["a"]),
    flow("dag", "e", ["a"]),
  ];
  await expect([a, ...broken], [
    /c.tools: Expected a list/,
    /x.steps.1: Expected a step/,
    /d.steps: Expected a list/,
    /g.edges.0.to: Expected a step/,
    /m.over/,
    /p.type/,
    /e.steps.0/,
  ]);
});

Deno.test("roots limit the check to what they reach, undeclared steps included", async () => {
  const inner = agent("inner", { tools: ["nope"], canCall: ["a", "tally"] });
  const root = flow("sequential", "root", [{ definition: inner }, "a"]);
  const team = teamOf([a, agent("broken", { maxIterations: 0 })], {
    policies: [{ from: "later", neverReaches: "pay" }],
  });
  assertLines(await findErrors(team, [root]), [/^agents.inner.tools.0/]);
  assert.deepEqual(reachable(team, root).map(({ name }) => name), [
    "root",
    "inner",
    "a",
    "tally",
  ]);
});
