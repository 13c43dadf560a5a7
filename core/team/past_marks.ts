// The marks of a conversation whose own are not on record, worked out from the tools that it called.

import type { Tool } from "../contracts/tool.ts";
import { joinMarks, type Marks, marksOfContent, NO_MARKS } from "../data/marks.ts";
import type { Message } from "../data/message.ts";
import type { Definition } from "./definition.ts";
import { grantsOf, overlaps, reachable, toolName } from "./links.ts";
import { knownTool, marksOfDefinition, marksOfTool } from "./sources.ts";
import { HANDOFF_PREFIX, START_PREFIX, TRANSFER_PREFIX } from "./steps.ts";
import type { Team } from "./team.ts";

/** The marks of the calls in a conversation itself. `listed` are tools that the team does not have by name. */
export function marksOfCalls(team: Team, messages: readonly Message[], listed: readonly Tool[] = []): Marks {
  const names = toolsCalledIn(messages).filter((name) => !calleeOf(team, name) && !OWN_TOOLS.includes(name));
  if (!names.length) return NO_MARKS;
  // A message need not say which agent called, so each tool of that name counts.
  const all = [...listed, ...team.tools.list(), ...ownToolsOf(team, [...team.definitions()])];
  return names.flatMap((name) => {
    const named = all.filter((tool) => tool.name === name);
    return named.length ? named : [{ name }];
  }).map((tool) => marksOfTool(team, tool)).reduce(joinMarks, NO_MARKS);
}

/** The tools that these definitions, and all that they lead to, have as objects. */
export function ownToolsOf(team: Team, definitions: readonly Definition[]): Tool[] {
  return reachable(team, definitions).flatMap((each) => grantsOf(team, each))
    .filter((tool) => typeof tool !== "string");
}

/** Those, and all that could have come from a hand-off, a script, a hosted search or a workflow that answered. */
export function marksOfConversation(
  team: Team,
  messages: readonly Message[],
  listed: readonly Tool[] = [],
): Marks {
  if (!messages.length) return NO_MARKS;
  const speakers = speakersIn(team, messages);
  const hidden = hiddenBehind(team, messages);
  const unseen = unseenTools(team, messages).flatMap((tool) =>
    typeof tool === "string" && team.toolsetOf(tool)
      ? listed.filter(({ name }) => overlaps(team, tool, name))
      : [knownTool(team, tool)]
  );
  return [
    ...messages.filter(({ role }) => role === "user").map(({ content }) => marksOfContent(content)),
    marksOfCalls(team, messages, listed),
    ...[...speakers, ...hidden].map((each) => marksOfDefinition(team, each)),
    ...unseen.map((tool) => marksOfTool(team, tool)),
  ].reduce(joinMarks, NO_MARKS);
}

/** The same, once the servers have said what their tools are. One that cannot be asked counts as untrusted. */
export async function askForMarks(
  team: Team,
  messages: readonly Message[],
  signal: AbortSignal,
  own: readonly Tool[] = [],
): Promise<Marks> {
  const names = [...toolsCalledIn(messages), ...unseenTools(team, messages).map(toolName)];
  const toolsets = new Set(names.flatMap((name) => team.toolsetOf(name) ?? []));
  const untrusted: string[] = [];
  const listed = await Promise.all(
    Array.from(toolsets, (toolset) => toolset.list(signal).catch(() => void untrusted.push(toolset.name))),
  );
  return joinMarks(marksOfConversation(team, messages, [...own, ...listed.flatMap((tools) => tools ?? [])]), {
    untrusted,
  });
}

/** They give back only what the conversation has, or what the team's own tools are. */
const OWN_TOOLS: readonly string[] = ["read_result", "find_tools"];

function toolsCalledIn(messages: readonly Message[]): string[] {
  const names = messages.flatMap(({ toolName, toolCalls = [] }) =>
    toolName ?? toolCalls.map(({ name }) => name)
  );
  return [...new Set(names)];
}

function speakersIn(team: Team, messages: readonly Message[]): Definition[] {
  return [...new Set(messages.flatMap(({ agent }) => agent ?? []))].flatMap((name) => team.find(name) ?? []);
}

function calleeOf(team: Team, tool: string): Definition | undefined {
  const prefix = [HANDOFF_PREFIX, START_PREFIX, TRANSFER_PREFIX].find((each) => tool.startsWith(each));
  return prefix === undefined ? undefined : team.find(tool.slice(prefix.length));
}

/** All that worked for a conversation in another of its own, of which it has only the answer. */
function hiddenBehind(team: Team, messages: readonly Message[]): Definition[] {
  const asked = toolsCalledIn(messages).filter((name) => !name.startsWith(TRANSFER_PREFIX));
  const workflows = speakersIn(team, messages).filter(({ type }) => type !== "agent");
  return reachable(team, [...asked.flatMap((name) => calleeOf(team, name) ?? []), ...workflows]);
}

/** The tools that may have been used with no message to show it. */
function unseenTools(team: Team, messages: readonly Message[]): (string | Tool)[] {
  const hasScript = toolsCalledIn(messages).some((name) => knownTool(team, name).callsTools);
  const own = speakersIn(team, messages).flatMap((agent) =>
    grantsOf(team, agent).filter((tool) =>
      hasScript || knownTool(team, tool).hosted || (agent.type === "agent" && team.adapterOf(agent))
    )
  );
  return [...own, ...hiddenBehind(team, messages).flatMap((each) => grantsOf(team, each))];
}
