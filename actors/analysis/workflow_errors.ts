import { nameMistake, RANGES } from "../../core/config/ranges.ts";
import { END } from "../../core/team/defaults.ts";
import type {
  DagDefinition,
  Definition,
  GraphDefinition,
  WorkflowDefinition,
} from "../../core/team/definition.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { Inspector } from "./inspector.ts";
import { type Link, linksOf, mentionsOf, type Path } from "./links.ts";
import { isUnconditional } from "./routes.ts";
import { trail, walk } from "./walk.ts";

export function inspectWorkflow(inspector: Inspector, workflow: WorkflowDefinition, at: Path): void {
  inspector.tools([...at, "tools"], workflow.tools);
  if ("steps" in workflow && !linksOf(workflow).length) {
    inspector.report([...at, "steps"], "Add at least one step.");
  }
  switch (workflow.type) {
    case "loop":
      inspector.numbers(at, workflow, { maxIterations: RANGES.iterations });
      return inspector.expression([...at, "until"], workflow.until);
    case "map":
      inspector.numbers(at, workflow, { concurrency: RANGES.count, maxItems: RANGES.count });
      return inspector.expression([...at, "over"], workflow.over);
    case "swarm":
      return inspectMembers(inspector, linksOf(workflow), at);
    case "graph":
      return inspectGraph(inspector, workflow, at);
    case "dag":
      return inspectDag(inspector, workflow, at);
  }
}

function inspectMembers(inspector: Inspector, members: readonly Link[], at: Path): void {
  inspectNamesakes(inspector, members, at);
  for (const { step, path } of members) {
    const member = inspector.team.find(step);
    if (!member || member.type === "agent") continue;
    const mend = "Give a member can_call to reach it.";
    inspector.report(
      [...at, ...path],
      `"${member.name}" is not an agent, as a swarm's members must be. ${mend}`,
    );
  }
}

/** Where steps are told apart by name, as nodes, members and callees are, no two may share one. */
export function inspectNamesakes(inspector: Inspector, links: readonly Link[], at: Path): void {
  const owners = new Map<string, Definition>();
  for (const { step, path } of links) {
    const definition = inspector.team.find(step);
    if (!definition) continue;
    const { name } = definition;
    if (!owners.has(name)) owners.set(name, definition);
    else if (owners.get(name) !== definition) {
      inspector.report([...at, ...path], `Two different steps here are named "${name}". Rename one.`);
    }
  }
}

function inspectGraph(inspector: Inspector, graph: GraphDefinition, at: Path): void {
  // In a graph, a name means the step that is given under it elsewhere.
  inspectNamesakes(inspector, mentionsOf(graph).filter(({ step }) => typeof step !== "string"), at);
  if (graph.entry === END) inspector.report([...at, "entry"], `A graph cannot start at ${END}. Name a step.`);
  const decided = new Set<string>();
  for (const [index, edge] of graph.edges.entries()) {
    const path = [...at, "edges", index];
    const from = nameOf(edge.from);
    if (from === END) inspector.report([...path, "from"], `Nothing runs after ${END}. Remove this edge.`);
    if ("when" in edge) inspector.expression([...path, "when"], edge.when);
    if (!isUnconditional(edge)) continue;
    if (decided.has(from)) {
      const mend = 'Give the first a "when", or run both in a parallel workflow.';
      inspector.report(path, `"${from}" has two edges without a condition. ${mend}`);
    }
    decided.add(from);
  }
}

function inspectDag(inspector: Inspector, { steps }: DagDefinition, at: Path): void {
  const indexes = new Map<string, number>();
  for (const [index, { name }] of steps.entries()) {
    const mistake = indexes.has(name) ? `Two steps are named "${name}". Rename one.` : nameMistake(name);
    if (mistake) inspector.report([...at, "steps", index, "name"], mistake);
    if (!indexes.has(name)) indexes.set(name, index);
  }
  for (const [index, { needs = [], input, tools }] of steps.entries()) {
    const path = [...at, "steps", index];
    inspector.template([...path, "input"], input);
    inspector.tools([...path, "tools"], tools);
    for (const [position, need] of needs.entries()) {
      if (indexes.has(need)) continue;
      const mend = "Name one of this workflow's steps.";
      inspector.unknown([...path, "needs", position], "step", need, () => indexes.keys(), mend);
    }
  }
  const needed = (index: number): number[] =>
    (steps[index].needs ?? []).flatMap((need) => indexes.get(need) ?? []);
  for (const cycle of walk(steps.keys(), needed).cycles) {
    const names = trail([...cycle, cycle[0]].map((index) => steps[index].name));
    const message = `These steps need one another in a cycle: ${names}. Remove one of the needs.`;
    inspector.report([...at, "steps", cycle[0], "needs"], message);
  }
}
