import { END } from "../../core/team/defaults.ts";
import type { Edge, GraphDefinition, Router } from "../../core/team/definition.ts";
import { nameOf, nodesOf } from "../../core/team/steps.ts";

/** Where a run can go in a graph. */
export interface Routes {
  /** What can follow each node. It holds `END` wherever the graph can end. */
  readonly next: ReadonlyMap<string, readonly string[]>;
  /** The positions of the edges that are never tried, since one before them is always taken. */
  readonly shadowed: readonly number[];
}

/** A router always decides, so no edge after it is tried. */
export function isUnconditional(edge: Edge | Router): boolean {
  return "route" in edge || edge.when === undefined;
}

export function routesOf(graph: GraphDefinition): Routes {
  const next = new Map(Array.from(nodesOf(graph).keys(), (name) => [name, [] as string[]]));
  const decided = new Set<string>();
  const shadowed: number[] = [];
  for (const [index, edge] of graph.edges.entries()) {
    const from = nameOf(edge.from);
    if (decided.has(from)) shadowed.push(index);
    else for (const to of "route" in edge ? [...edge.to, END] : [edge.to]) next.get(from)?.push(nameOf(to));
    if (isUnconditional(edge)) decided.add(from);
  }
  for (const [name, targets] of next) if (!decided.has(name)) targets.push(END);
  return { next, shadowed };
}
