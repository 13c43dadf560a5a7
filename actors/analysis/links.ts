import type { Problem } from "../../core/data/errors.ts";
import type { Definition } from "../../core/team/definition.ts";
import type { Team } from "../../core/team/team.ts";

export type Path = Problem["path"];

/** The definitions that this one's links lead to, without the unknown ones. */
export function targetsOf(team: Team, definition: Definition): Definition[] {
  return team.linksOf(definition).map(({ step }) => team.find(step)).filter((target) => target !== undefined);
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
