// Which tools, steps and agents bring untrusted or private text, by today's team.

import type { Tool } from "../contracts/tool.ts";
import { joinMarks, type Marks, NO_MARKS, UNTRUSTED_INPUT } from "../data/marks.ts";
import type { Definition } from "./definition.ts";
import { overlaps } from "./links.ts";
import { isMarkPolicy, type MarkPolicy } from "./rules.ts";
import type { Team } from "./team.ts";

type FlowKey = "untrusted" | "private" | "sends";
type Source = Pick<Tool, "name" | FlowKey>;

/** The policies that mark a tool or a step, those on its own name first. */
export function markPoliciesOn(team: Team, name: string): MarkPolicy[] {
  const policies = team.settings.policies?.filter(isMarkPolicy).reverse() ?? [];
  if (!policies.length) return policies;
  const server = team.toolsetOf(name)?.name;
  return [name, server].flatMap((named) => policies.filter(({ tool }) => tool === named));
}

/** What a policy says of a tool or a step, or else what it says of itself. */
export function flowKeyOf(team: Team, source: Source, key: FlowKey): boolean | undefined {
  return markPoliciesOn(team, source.name).find((policy) => policy[key] !== undefined)?.[key] ?? source[key];
}

export function marksOfTool(team: Team, tool: Source): Marks {
  return {
    ...flowKeyOf(team, tool, "untrusted") && { untrusted: [tool.name] },
    ...(flowKeyOf(team, tool, "private") ?? true) && { private: [tool.name] },
  };
}

/** Whether a tool's arguments can reach an outsider. Those of a server's tool can if its results come from one. */
export function sends(team: Team, tool: Source): boolean {
  return flowKeyOf(team, tool, "sends") ??
    Boolean(team.toolsetOf(tool.name) && flowKeyOf(team, tool, "untrusted"));
}

/** The marks that a step, an agent or a workflow brings itself, apart from its tools and its steps. */
export function marksOfDefinition(team: Team, definition: Definition): Marks {
  const { name } = definition;
  if (definition.type === "function") {
    const { untrusted, private: isPrivate = false } = definition.declared ?? {};
    return marksOfTool(team, { name, untrusted, private: isPrivate });
  }
  const own = isRemote(definition) ? { untrusted: [name] } : NO_MARKS;
  return "untrustedInput" in definition && definition.untrustedInput ? joinMarks(own, UNTRUSTED_INPUT) : own;
}

/** Why a policy forbids a tool or a step after the text that has led to it, if one does. */
export function forbiddenFlow(team: Team, { untrusted }: Marks, name: string): string | undefined {
  for (const policy of untrusted && team.settings.policies || []) {
    if (!("neverFlowsTo" in policy) || !overlaps(team, policy.neverFlowsTo, name)) continue;
    if (!untrusted!.some((source) => overlaps(team, policy.from, source))) continue;
    return `A policy says that text from "${policy.from}" must never flow to "${policy.neverFlowsTo}".`;
  }
}

export function isRemote(definition: Definition): boolean {
  return "a2a" in definition && definition.a2a !== undefined;
}

/** A tool as far as it is known without asking a server. */
export function knownTool(team: Team, tool: string | Tool): Pick<Tool, "name"> & Partial<Tool> {
  if (typeof tool !== "string") return tool;
  return team.tools.has(tool) && !team.toolsetOf(tool) ? team.tools.get(tool) : { name: tool };
}
