import { cached } from "../util/cached.ts";
import { END } from "./defaults.ts";
import type { Definition, Edge, GraphDefinition, Router, Step, StepFunction } from "./definition.ts";

export const HANDOFF_PREFIX = "handoff_to_";
export const TRANSFER_PREFIX = "transfer_to_";
/** Parts a toolset's name from its tool's. */
export const TOOLSET_SEPARATOR = "__";

const functionDefinition = cached((run: StepFunction): Definition => (
  { type: "function", name: run.name.replace(/[^\w-]/g, "_") || "function", run }
));

/** The definition of a step that is given itself, and not by name. */
export function definitionOf(step: Exclude<Step, string>): Definition {
  return typeof step === "function" ? functionDefinition(step) : step.definition;
}

export function nameOf(step: Step): string {
  return typeof step === "string" ? step : definitionOf(step).name;
}

/** The nodes that an edge can lead to. */
export function endsOf({ to }: Edge | Router): readonly Step[] {
  return Array.isArray(to) ? to : [to as Step];
}

/** A graph's nodes by name, its entry first. Where a node is given both by name and itself, itself wins. */
export const nodesOf: (graph: GraphDefinition) => ReadonlyMap<string, Step> = cached(({ entry, edges }) => {
  const nodes = new Map<string, Step>();
  const add = (step: Step): void => {
    const name = nameOf(step);
    if (name !== END && typeof (nodes.get(name) ?? "") === "string") nodes.set(name, step);
  };
  add(entry);
  for (const edge of edges) {
    add(edge.from);
    endsOf(edge).forEach(add);
  }
  return nodes;
});

/** The steps that a workflow runs itself. Hand-offs are not steps. */
export function stepsOf(definition: Definition): readonly Step[] {
  switch (definition.type) {
    case "sequential":
    case "parallel":
    case "loop":
      return definition.steps;
    case "swarm": {
      const { entry, steps } = definition;
      return entry === undefined || steps.some((step) => nameOf(step) === nameOf(entry))
        ? steps
        : [entry, ...steps];
    }
    case "graph":
      return [...nodesOf(definition).values()];
    case "dag":
      return definition.steps.map(({ name, run }) => run ?? name);
    case "map":
      return [definition.run];
    default:
      return [];
  }
}
