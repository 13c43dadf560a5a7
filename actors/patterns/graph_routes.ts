import type { Link, PatternChecker } from "../../core/contracts/pattern.ts";
import { END } from "../../core/team/defaults.ts";
import type { Edge, GraphDefinition, Router, Step } from "../../core/team/definition.ts";
import { nameOf } from "../../core/team/steps.ts";
import { cached } from "../../core/util/cached.ts";
import { append, trail, walk } from "../../core/util/walk.ts";
import { checkNamesakes } from "./common.ts";

/** Where a run can go in a graph. */
interface Routes {
  /** What can follow each node. It holds `END` wherever the graph can end. */
  readonly next: ReadonlyMap<string, readonly string[]>;
  /** The positions of the edges that are never tried, since one before them is always taken. */
  readonly shadowed: readonly number[];
}

/** The nodes that an edge can lead to. */
export function endsOf({ to }: Edge | Router): readonly Step[] {
  return Array.isArray(to) ? to : [to as Step];
}

export function isErrorEdge(edge: Edge | Router): boolean {
  return !("route" in edge) && Boolean(edge.onError);
}

/** A router always decides, so no edge after it is tried. */
function isUnconditional(edge: Edge | Router): boolean {
  return "route" in edge || edge.when === undefined;
}

/** Each time that a graph names a node. */
const mentionsOf = cached(({ entry, edges }: GraphDefinition): readonly Link[] => {
  const mentions: Link[] = [{ step: entry, path: ["entry"] }];
  edges.forEach((edge, index) => {
    mentions.push({ step: edge.from, path: ["edges", index, "from"] });
    for (const step of endsOf(edge)) mentions.push({ step, path: ["edges", index, "to"] });
  });
  return mentions.filter(({ step }) => step !== END);
});

/** A graph's nodes by name, its entry first. Where a node is given both by name and itself, itself wins. */
export const nodesOf: (graph: GraphDefinition) => ReadonlyMap<string, Link> = cached((graph) => {
  const nodes = new Map<string, Link>();
  for (const mention of mentionsOf(graph)) {
    const name = nameOf(mention.step);
    const first = nodes.get(name) ?? mention;
    nodes.set(name, typeof first.step === "string" ? { step: mention.step, path: first.path } : first);
  }
  return nodes;
});

export const routesOf: (graph: GraphDefinition) => Routes = cached((graph) => {
  const next = new Map(Array.from(nodesOf(graph).keys(), (name) => [name, [] as string[]]));
  const decided = { onSuccess: new Set<string>(), onError: new Set<string>() };
  const shadowed: number[] = [];
  for (const [index, edge] of graph.edges.entries()) {
    const from = nameOf(edge.from);
    const nodes = isErrorEdge(edge) ? decided.onError : decided.onSuccess;
    if (nodes.has(from)) shadowed.push(index);
    else for (const to of "route" in edge ? [...edge.to, END] : [edge.to]) next.get(from)?.push(nameOf(to));
    if (isUnconditional(edge)) nodes.add(from);
  }
  for (const [name, targets] of next) if (!decided.onSuccess.has(name)) targets.push(END);
  return { next, shadowed };
});

export function checkGraph(graph: GraphDefinition, checker: PatternChecker): void {
  // In a graph, a name means the step that is given under it elsewhere.
  checkNamesakes(mentionsOf(graph).filter(({ step }) => typeof step !== "string"), checker);
  if (graph.entry === END) checker.error(["entry"], `A graph cannot start at ${END}. Name a step.`);
  for (const [index, { from }] of graph.edges.entries()) {
    if (from === END) checker.error(["edges", index, "from"], `Nothing runs after ${END}. Remove this edge.`);
  }
  const { next, shadowed } = routesOf(graph);
  checkReach(graph, next, checker);
  for (const index of shadowed) {
    const edge = graph.edges[index];
    if (isUnconditional(edge)) {
      const mend = 'Give the first a "when", or run both in a parallel workflow.';
      checker.error(["edges", index], `"${nameOf(edge.from)}" has two edges without a condition. ${mend}`);
    } else {checker.warning(
        ["edges", index],
        "This edge is never tried, since one before it is always taken. Move it up.",
      );}
  }
}

function checkReach(graph: GraphDefinition, next: Routes["next"], checker: PatternChecker): void {
  const nodes = nodesOf(graph);
  const previous = new Map<string, string[]>();
  for (const [from, targets] of next) for (const to of targets) append(previous, to, from);
  const reached = new Set(walk([nameOf(graph.entry)], (name) => next.get(name) ?? []).order);
  const ending = new Set(walk([END], (name) => previous.get(name) ?? []).order);
  for (const [name, { path }] of nodes) {
    if (!reached.has(name)) {
      checker.warning(path, `The node "${name}" is unreachable. Add an edge to it, or remove it.`);
    }
  }
  const trapped = [...next.keys()].filter((name) => reached.has(name) && !ending.has(name));
  for (const cycle of walk(trapped, (name) => next.get(name)!).cycles) {
    checker.warning(
      nodes.get(cycle[0])!.path,
      `The cycle ${
        trail([...cycle, cycle[0]])
      } has no way out, so a run that enters it fails at max_steps. ` +
        `Add a conditional edge to ${END}.`,
    );
  }
}
