import { END } from "./defaults.ts";
import type { Definition, GraphDefinition, Step } from "./definition.ts";

export const HANDOFF_PREFIX = "handoff_to_";
export const TRANSFER_PREFIX = "transfer_to_";
/** Parts a toolset's name from its tool's. */
export const TOOLSET_SEPARATOR = "__";

export function nameOf(step: Step): string {
  if (typeof step === "string") return step;
  if (typeof step === "function") return step.name.replace(/[^\w-]/g, "_") || "function";
  return step.definition.name;
}

/** A graph's nodes by name, its entry first. Where a node is given both by name and itself, itself wins. */
export function nodesOf({ entry, edges }: GraphDefinition): Map<string, Step> {
  const nodes = new Map<string, Step>();
  for (const step of [entry, ...edges.flatMap(({ from, to }) => [from, to].flat())]) {
    const name = nameOf(step);
    if (name !== END && typeof (nodes.get(name) ?? "") === "string") nodes.set(name, step);
  }
  return nodes;
}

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
