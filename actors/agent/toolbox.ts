import type { Tool, Toolset, ToolSpec } from "../../core/contracts/tool.ts";
import type { AgentDefinition, Definition } from "../../core/team/definition.ts";
import { ConfigurationError, messageOf, ToolInvocationError } from "../../core/data/errors.ts";
import type { JsonObject } from "../../core/util/json.ts";
import type { Live } from "../../core/engine/request.ts";
import { suggest } from "../../core/util/suggest.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { toJsonSchema } from "../../core/team/schema.ts";
import { HANDOFF_PREFIX, TRANSFER_PREFIX } from "../../core/team/steps.ts";

/** Something that an agent's model is offered as a tool. */
export interface ToolBinding {
  readonly spec: ToolSpec;
  /** The toolset that it comes from. */
  readonly toolset?: string;
  /** Where a call leads to another agent or workflow, instead of running anything. */
  readonly handoff?: { readonly to: Definition; readonly transfer: boolean };
  /** Whether code can call it, as it cannot a hand-off, a hosted tool, or a tool that calls others. */
  readonly direct?: boolean;
  readonly formerly?: Tool["formerly"];
  readonly describeWith?: Tool["describeWith"];
  load(signal: () => AbortSignal): Tool | Promise<Tool>;
}

/** What a toolset held when the agent started. */
export interface Listing {
  readonly name: string;
  readonly tools: readonly ToolSpec[];
}

const NO_ARGUMENTS: JsonObject = { type: "object", properties: {} };
const QUERY: JsonObject = {
  type: "object",
  properties: {
    query: { type: "string", description: "The whole task. It sees nothing else of this conversation." },
  },
  required: ["query"],
};

export function specOf({ name, description = "", parameters = NO_ARGUMENTS, hosted }: Tool): ToolSpec {
  return { name, description, parameters: toJsonSchema(parameters), ...hosted && { hosted } };
}

/** The agent's own tools, its workflows' and its run's. */
function wantedTools(agent: AgentDefinition, { run, inherited }: Scope): (string | Tool)[] {
  return [...run.team.toolsOf(agent), ...inherited.tools, ...run.tools];
}

export function toolsetsOf(agent: AgentDefinition, scope: Scope): Toolset[] {
  const toolsets = wantedTools(agent, scope).map((tool) =>
    typeof tool === "string" && scope.run.team.toolsetOf(tool)
  );
  return [...new Set(toolsets)].filter((toolset) => typeof toolset === "object");
}

/** What the toolsets hold. One that cannot be asked is left out, with a warning. */
export async function listToolsets(
  toolsets: readonly Toolset[],
  agent: AgentDefinition,
  scope: Scope,
  live: Live,
): Promise<Listing[]> {
  const listings = await Promise.all(toolsets.map(async (toolset): Promise<Listing[]> => {
    const { name } = toolset;
    try {
      const listing = listingOf(await toolset.list(live.signal), name);
      warnOfStrays(listing, agent, scope);
      return [listing];
    } catch (error) {
      if (!live.aborted) scope.run.team.warn(`Going on without the tools of "${name}": ${messageOf(error)}`);
      return [];
    }
  }));
  return listings.flat();
}

/** The listings with the tools that their toolsets have gained since, or nothing where they have gained none. */
export async function changedListings(
  listings: readonly Listing[],
  scope: Scope,
  live: Live,
): Promise<Listing[] | undefined> {
  const fresh = await Promise.all(listings.map(async (listing) => {
    const { toolsets } = scope.run.team;
    const tools = toolsets.has(listing.name)
      ? await toolsets.get(listing.name).list(live.signal).catch(() => [])
      : [];
    const known = new Set(listing.tools.map(({ name }) => name));
    const added = tools.filter(({ name }) => !known.has(name));
    // A tool that is gone stays listed, so that the calls in the history keep their tool.
    return added.length ? { ...listing, tools: [...listing.tools, ...added.map(specOf)] } : listing;
  }));
  return fresh.some((listing, index) => listing !== listings[index]) ? fresh : undefined;
}

function listingOf(tools: readonly Tool[], name: string): Listing {
  return { name, tools: tools.map(specOf) };
}

/** Only a toolset's listing shows that a rule about one of its tools is misspelt. */
function warnOfStrays({ name, tools }: Listing, agent: AgentDefinition, { run: { team } }: Scope): void {
  const guarded = (team.settings.policies ?? []).map((policy) =>
    "tool" in policy ? policy.tool : policy.neverReaches
  );
  const names = tools.map((tool) => tool.name);
  for (const tool of [...guarded, ...agent.approval ?? []]) {
    if (tool === name || team.toolsetOf(tool)?.name !== name || names.includes(tool)) continue;
    team.warn(
      `A policy or an approval names "${tool}", and guards nothing, as "${name}" has no such tool.${
        suggest(tool, names)
      }`,
    );
  }
}

export function toolboxOf(
  agent: AgentDefinition,
  scope: Scope,
  listings: readonly Listing[],
): Map<string, ToolBinding> {
  const { team } = scope.run;
  const peers = scope.inherited.peers.filter(({ name }) => name !== agent.name);
  const all = [
    ...wantedTools(agent, scope).flatMap((tool) => bindingsOf(tool, scope, listings)),
    ...(agent.canCall ?? []).map((step) => handoffBinding(team.resolve(step), false)),
    ...peers.map((peer) => handoffBinding(peer, true)),
  ];
  const bindings = new Map(all.map((binding) => [binding.spec.name, binding]));
  for (const { spec, describeWith, ...rest } of all.filter((binding) => binding.describeWith)) {
    const others = [...bindings.values()].filter(({ direct }) => direct).map((other) => other.spec);
    bindings.set(spec.name, { ...rest, spec: { ...spec, description: describeWith!(others) } });
  }
  return bindings;
}

function bindingsOf(
  wanted: string | Tool,
  { run: { team } }: Scope,
  listings: readonly Listing[],
): ToolBinding[] {
  const toolset = typeof wanted === "string" && team.toolsetOf(wanted);
  if (!toolset) {
    const tool = typeof wanted === "string" ? team.tools.get(wanted) : wanted;
    const { hosted, callsTools, formerly } = tool;
    const describeWith = tool.describeWith?.bind(tool);
    return [{ spec: specOf(tool), direct: !hosted && !callsTools, formerly, describeWith, load: () => tool }];
  }
  const listing = listings.find(({ name }) => name === toolset.name);
  const specs = listing?.tools.filter(({ name }) => wanted === toolset.name || wanted === name) ?? [];
  if (listing && wanted !== toolset.name && !specs.length) {
    const names = listing.tools.map(({ name }) => name).join(", ");
    throw new ConfigurationError(`"${toolset.name}" has no tool "${wanted}". It has: ${names}.`);
  }
  return specs.map((spec) => ({
    spec,
    toolset: toolset.name,
    direct: true,
    async load(signal): Promise<Tool> {
      const tool = (await toolset.list(signal())).find(({ name }) => name === spec.name);
      if (!tool) throw new ToolInvocationError(`"${toolset.name}" no longer has the tool "${spec.name}".`);
      return tool;
    },
  }));
}

function handoffBinding(to: Definition, transfer: boolean): ToolBinding {
  const about = [to.type === "agent" && to.role, to.description].filter(Boolean).join(". ");
  const action = transfer
    ? `Give the conversation to ${to.name}, for good.`
    : `Ask ${to.name}, and get its answer.`;
  const spec: ToolSpec = {
    name: (transfer ? TRANSFER_PREFIX : HANDOFF_PREFIX) + to.name,
    description: `${action} ${about}`.trim(),
    parameters: transfer ? NO_ARGUMENTS : QUERY,
  };
  // As a tool it only has arguments to check, and approvals to ask for.
  return { spec, handoff: { to, transfer }, load: () => ({ ...spec, readOnly: true, run(): void {} }) };
}
