import type { Tool } from "../contracts/tool.ts";
import type { Definition } from "./definition.ts";
import { TOOLSET_SEPARATOR } from "./steps.ts";
import type { Team } from "./team.ts";

// What a team's definitions lead to.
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

export function toolName(tool: string | Tool): string {
  return typeof tool === "string" ? tool : String(tool?.name);
}

/** Whether two names can mean the same tool: they are equal, or one is the server of the other. */
export function overlaps(team: Team, a: string, b: string): boolean {
  const serves = (server: string, tool: string): boolean =>
    tool.startsWith(server + TOOLSET_SEPARATOR) && team.toolsets.has(server);
  return a === b || serves(a, b) || serves(b, a);
}

/** The tools that a definition has, or gives to the agents inside it. */
export function grantsOf(team: Team, definition: Definition): readonly (string | Tool)[] {
  if ("tools" in definition && !Array.isArray(definition.tools ?? [])) return [];
  if (definition.type === "agent") return team.toolsOf(definition);
  if (definition.type === "code") return (definition.uses ?? []).filter((use) => team.isTool(use));
  const own = "tools" in definition ? definition.tools ?? [] : [];
  return [...own, ...team.linksOf(definition).flatMap(({ tools = [] }) => tools)];
}
