import { cached } from "../../core/util/cached.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import { END } from "../../core/team/defaults.ts";
import type { Definition, GraphDefinition, Step } from "../../core/team/definition.ts";
import type { Problem } from "../../core/data/errors.ts";
import { endsOf, nameOf, nodesOf } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import { shapeMistake } from "./shape.ts";

export type Path = Problem["path"];

/** A place where one definition names another: as a step, or, in an agent, as a hand-off. */
export interface Link {
  readonly step: Step;
  /** The key that names it, inside the definition. */
  readonly path: Path;
  /** Tools that the agents behind this one link get. */
  readonly tools?: readonly (string | Tool)[];
}

export const linksOf: (definition: Definition) => readonly Link[] = cached((definition) => {
  if (shapeMistake(definition)) return [];
  const listed = (key: string, steps: readonly Step[] = []): Link[] =>
    steps.map((step, index) => ({ step, path: [key, index] }));
  switch (definition.type) {
    case "agent":
      return listed("can_call", definition.canCall);
    case "sequential":
    case "parallel":
    case "loop":
      return listed("steps", definition.steps);
    case "swarm": {
      const { entry, steps } = definition;
      const isExtra = entry !== undefined && !steps.some((step) => nameOf(step) === nameOf(entry));
      return [...isExtra ? [{ step: entry, path: ["entry"] }] : [], ...listed("steps", steps)];
    }
    case "graph": {
      const paths = new Map<string, Path>();
      for (const { step, path } of mentionsOf(definition).toReversed()) paths.set(nameOf(step), path);
      return Array.from(nodesOf(definition), ([name, step]) => ({ step, path: paths.get(name)! }));
    }
    case "dag":
      return definition.steps.map(({ name, run, tools }, index) => (
        { step: run ?? name, path: ["steps", index, run === undefined ? "name" : "run"], tools }
      ));
    case "map":
      return [{ step: definition.run, path: ["run"] }];
    default:
      return [];
  }
});

/** Each time that a graph names a node. */
export const mentionsOf: (graph: GraphDefinition) => readonly Link[] = cached(({ entry, edges }) => {
  const mentions: Link[] = [{ step: entry, path: ["entry"] }];
  edges.forEach((edge, index) => {
    mentions.push({ step: edge.from, path: ["edges", index, "from"] });
    for (const step of endsOf(edge)) mentions.push({ step, path: ["edges", index, "to"] });
  });
  return mentions.filter(({ step }) => step !== END);
});

/** The definitions that this one's links lead to, without the unknown ones. */
export function targetsOf(team: Team, definition: Definition): Definition[] {
  return linksOf(definition).map(({ step }) => team.find(step)).filter((target) => target !== undefined);
}

/** The definitions given, and then all that their steps and hand-offs lead to, each once. */
export function reachable(team: Team, from: Definition | readonly Definition[]): Definition[] {
  const found = new Set([from].flat());
  for (const definition of found) for (const target of targetsOf(team, definition)) found.add(target);
  return [...found];
}

/** Where a definition stands in a config. */
export function pathOf({ type, name }: Definition): Path {
  const isCode = type === "function" || type === "machine";
  return [type === "agent" ? "agents" : isCode ? "functions" : "workflows", name];
}
