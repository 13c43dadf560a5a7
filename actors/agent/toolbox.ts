import type { Tool, ToolSpec } from "../../core/contracts/tool.ts";
import type { AgentDefinition, Definition } from "../../core/team/definition.ts";
import { ConfigurationError, ToolInvocationError } from "../../core/data/errors.ts";
import type { JsonObject } from "../../core/util/json.ts";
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
export function wantedTools(agent: AgentDefinition, { run, inherited }: Scope): (string | Tool)[] {
  return [...run.team.toolsOf(agent), ...inherited.tools, ...run.tools];
}

export function toolboxOf(
  agent: AgentDefinition,
  scope: Scope,
  listings: readonly Listing[],
): Map<string, ToolBinding> {
  const { team } = scope.run;
  const offers = [
    ...wantedTools(agent, scope).flatMap((tool) => offersFor(tool, scope, listings)),
    ...(agent.canCall ?? []).map((step) => handoffOffer(team.resolve(step), false)),
    ...scope.inherited.peers.filter(({ name }) => name !== agent.name).map((peer) =>
      handoffOffer(peer, true)
    ),
  ];
  return new Map(offers.map((offer) => [offer.spec.name, offer]));
}

function offersFor(
  wanted: string | Tool,
  { run: { team } }: Scope,
  listings: readonly Listing[],
): ToolBinding[] {
  const toolset = typeof wanted === "string" && !team.tools.has(wanted) ? team.toolsetOf(wanted) : undefined;
  if (!toolset) {
    const tool = typeof wanted === "string" ? team.tools.get(wanted) : wanted;
    return [{ spec: specOf(tool), load: () => tool }];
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
    async load(signal): Promise<Tool> {
      const tool = (await toolset.list(signal())).find(({ name }) => name === spec.name);
      if (!tool) throw new ToolInvocationError(`"${toolset.name}" no longer has the tool "${spec.name}".`);
      return tool;
    },
  }));
}

function handoffOffer(to: Definition, transfer: boolean): ToolBinding {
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
  return { spec, handoff: { to, transfer }, load: () => ({ ...spec, idempotent: true, run(): void {} }) };
}
