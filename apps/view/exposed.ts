// Reads `expose` on a team's agents, workflows and tools.
import {
  type AgentDefinition,
  isExposed,
  type Labels,
  type Profile,
  type Tool,
  type Troupe,
  type Use,
  type WorkflowDefinition,
} from "../../mod.ts";

/** The agents and workflows that a user with these labels may run. A workflow names no other as its step, and no tool. */
export async function exposedTo(troupe: Troupe, labels: Labels): Promise<Profile[]> {
  const all = troupe.list();
  const verdicts = await Promise.all(all.map(({ name }) => exposes(troupe, name, labels)));
  const exposed = all.filter((_, index) => verdicts[index]);
  const names = new Set(exposed.map(({ name }) => name));
  return exposed.map((profile) =>
    profile.type === "agent"
      ? profile
      : { ...profile, steps: profile.steps.filter((step) => names.has(step)), tools: undefined }
  );
}

export function exposes(troupe: Troupe, name: string, labels: Labels): Promise<boolean> {
  return isExposed(definitionOf(troupe, name) ?? {}, labels);
}

/** For the log: why a name that a user was refused is hidden. Undefined where the team has no such name. */
export function whyHidden(troupe: Troupe, name: string): string | undefined {
  const definition = definitionOf(troupe, name);
  if (!definition) return undefined;
  const why = typeof definition.expose === "string"
    ? `its expose condition does not hold for their labels: ${definition.expose}`
    : 'it is not exposed. To let users reach it, give it "expose: true".';
  return `A user was told that there is no "${name}", as ${why}`;
}

/** Whether users see the arguments and results of an agent's calls to a tool. */
export function exposesTool(troupe: Troupe, agentName: string, name: string): boolean {
  const agent = troupe.agents.has(agentName) ? troupe.agents.get(agentName) : undefined;
  if (agent?.exposeTools?.some((entry) => name === entry || name.startsWith(`${entry}__`))) return true;
  const isIt = (tool: string | Tool): tool is Tool => typeof tool !== "string" && tool.name === name;
  const own = agent?.tools?.find(isIt);
  if (own) return own.expose === true;
  // A call does not record which of several tools of one name it reached, so all of them must agree.
  const others = [...troupe.tools.list(), ...troupe.workflows.list().flatMap(toolsOf)].filter(isIt);
  return others.length > 0 && others.every(({ expose }) => expose === true);
}

function toolsOf(workflow: WorkflowDefinition): (string | Tool)[] {
  if (workflow.type === "code") {
    return (workflow.uses as Use[] ?? []).filter((use): use is Tool =>
      typeof use === "object" && "run" in use && !("type" in use || "definition" in use)
    );
  }
  return [workflow, ...workflow.type === "dag" ? workflow.steps : []].flatMap(({ tools = [] }) => tools);
}

function definitionOf(troupe: Troupe, name: string): AgentDefinition | WorkflowDefinition | undefined {
  return [troupe.agents, troupe.workflows].find((registry) => registry.has(name))?.get(name);
}
