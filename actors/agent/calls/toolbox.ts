import type { Origin } from "../../../core/contracts/action.ts";
import type { Tool, Toolset, ToolSpec } from "../../../core/contracts/tool.ts";
import { ConfigurationError, messageOf, ToolInvocationError } from "../../../core/data/errors.ts";
import type { State } from "../../../core/data/state.ts";
import type { Abort } from "../../../core/engine/request.ts";
import type { Scope } from "../../../core/engine/scope.ts";
import type { AgentDefinition, Definition } from "../../../core/team/definition.ts";
import { isCallPolicy } from "../../../core/team/rules.ts";
import { toJsonSchema } from "../../../core/team/schema.ts";
import { HANDOFF_PREFIX, TRANSFER_PREFIX } from "../../../core/team/steps.ts";
import type { JsonObject } from "../../../core/util/json.ts";
import { suggest } from "../../../core/util/suggest.ts";
import { startTool, waitTool } from "./child_tools.ts";
import { clientTool } from "./client_tools.ts";

/** Something that an agent's model is offered as a tool. */
export interface ToolBinding {
  readonly spec: ToolSpec;
  /** The toolset that it comes from. */
  readonly toolset?: string;
  /** Where a call leads to another agent or workflow, instead of running anything. */
  readonly handoff?: { readonly to: Definition; readonly transfer: boolean };
  /** Whether code can call it, as it cannot a hand-off, a hosted tool, or a tool that calls others. */
  readonly direct?: boolean;
  readonly describeWith?: Tool["describeWith"];
  /** It starts or awaits child runs. */
  readonly isOwn?: boolean;
  /** What it starts as a child run. */
  readonly starts?: Definition;
  /** The tool, where that is known without asking a server. */
  readonly known?: Origin;
  /** `scope` is that of the call, where it is loaded for one. */
  load(signal: () => AbortSignal, scope?: Scope): Tool | Promise<Tool>;
}

/** The tools of an agent, or of a function workflow, which stands in as an agent that has only a name. */
export interface Toolbox {
  readonly agent: AgentDefinition;
  readonly bindings: ReadonlyMap<string, ToolBinding>;
  builtIn?(name: string, state: State): ToolBinding | undefined;
}

/** What a toolset held when the agent started. */
export interface Listing {
  readonly name: string;
  readonly tools: readonly ToolSpec[];
  /** The names of those that this run is not offered. */
  readonly disabled?: readonly string[];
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

export async function isEnabled(tool: Tool, { run }: Scope): Promise<boolean> {
  try {
    return !tool.enabled || Boolean(await tool.enabled(run.subject));
  } catch (error) {
    run.team.warn(
      run.secrets.redact(`The tool "${tool.name}" is left out, as its enabled failed: ${messageOf(error)}`),
    );
    return false;
  }
}

/** Those of the agent's tools that decide for each run whether it is offered them. */
export function conditionalTools(agent: AgentDefinition, scope: Scope): Tool[] {
  const { tools } = scope.run.team;
  return wantedTools(agent, scope).flatMap((wanted) => {
    const tool = typeof wanted !== "string" ? wanted : tools.has(wanted) ? tools.get(wanted) : undefined;
    return tool?.enabled ? [tool] : [];
  });
}

/** The names of the tools that this run is not offered. */
export async function disabledOf(tools: readonly Tool[], scope: Scope): Promise<string[]> {
  const enabled = await Promise.all(tools.map((tool) => isEnabled(tool, scope)));
  return tools.filter((_tool, index) => !enabled[index]).map(({ name }) => name);
}

/** What the toolsets hold. One that cannot be asked fails the run, unless it is optional. */
export async function listToolsets(
  toolsets: readonly Toolset[],
  agent: AgentDefinition,
  scope: Scope,
  abort: Abort,
): Promise<Listing[]> {
  const listings = await Promise.all(toolsets.map(async (toolset): Promise<Listing[]> => {
    const { name } = toolset;
    try {
      const tools = await toolset.list(abort.signal);
      const disabled = await disabledOf(tools.filter(({ enabled }) => enabled), scope);
      return [{ name, tools: tools.map(specOf), ...disabled.length > 0 && { disabled } }];
    } catch (cause) {
      if (abort.aborted) return [];
      const why = `the tools of "${name}": ${messageOf(cause)}`;
      if (!toolset.optional) {
        throw new ToolInvocationError(`"${agent.name}" cannot get ${why}`, {
          code: "tool_unavailable",
          cause,
        });
      }
      scope.run.team.warn(`Going on without ${why}`);
      return [];
    }
  }));
  for (const listing of listings.flat()) refuseStrays(listing, agent, scope);
  return listings.flat();
}

/** The listings with the tools that their toolsets have gained since, or nothing where they have gained none. */
export async function changedListings(
  listings: readonly Listing[],
  scope: Scope,
  abort: Abort,
): Promise<Listing[] | undefined> {
  const fresh = await Promise.all(listings.map(async (listing) => {
    const { toolsets } = scope.run.team;
    const tools = toolsets.has(listing.name)
      ? await toolsets.get(listing.name).list(abort.signal).catch(() => [])
      : [];
    const known = new Set(listing.tools.map(({ name }) => name));
    const fresh = tools.filter(({ name }) => !known.has(name));
    const disabled = await disabledOf(fresh, scope);
    const added = fresh.filter(({ name }) => !disabled.includes(name));
    // A tool that is gone stays listed, so that the calls in the history keep their tool.
    return added.length ? { ...listing, tools: [...listing.tools, ...added.map(specOf)] } : listing;
  }));
  return fresh.some((listing, index) => listing !== listings[index]) ? fresh : undefined;
}

/** Only a toolset's listing shows that a rule about one of its tools is misspelt. */
function refuseStrays({ name, tools }: Listing, agent: AgentDefinition, { run: { team } }: Scope): void {
  const guarded = (team.settings.policies ?? []).flatMap((policy) =>
    "tool" in policy
      ? [policy.tool, ...isCallPolicy(policy) ? [policy.after ?? []].flat() : []]
      : "neverReaches" in policy
      ? policy.neverReaches
      : [policy.from, policy.neverFlowsTo]
  );
  const names = tools.map((tool) => tool.name);
  for (const tool of [...guarded, ...agent.approval ?? []]) {
    if (tool === name || team.toolsetOf(tool)?.name !== name || names.includes(tool)) continue;
    throw new ConfigurationError(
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
  disabled: readonly string[],
): Map<string, ToolBinding> {
  const { team } = scope.run;
  const peers = scope.inherited.peers.filter(({ name }) => name !== agent.name);
  const hidden = new Set([...disabled, ...listings.flatMap((listing) => listing.disabled ?? [])]);
  // A callee's conversation is not the user's.
  const ofClient = scope.inherited.depth ? [] : scope.run.input.clientTools ?? [];
  const all: ToolBinding[] = [
    ...ofClient.map((spec) => ({ spec, load: () => clientTool(spec) })),
    ...childBindings(agent, scope),
    ...wantedTools(agent, scope).flatMap((tool) => bindingsOf(tool, scope, listings)),
    ...(agent.canCall ?? []).map((step) => handoffBinding(team.resolve(step), false)),
    ...peers.map((peer) => handoffBinding(peer, true)),
  ].filter(({ spec }) => !hidden.has(spec.name));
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
    const { hosted, callsTools } = tool;
    const describeWith = tool.describeWith?.bind(tool);
    return [{
      spec: specOf(tool),
      direct: !hosted && !callsTools,
      describeWith,
      known: tool,
      load: () => tool,
    }];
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
  const tool = { ...spec, readOnly: true, private: false, run(): void {} };
  return { spec, handoff: { to, transfer }, known: tool, load: () => tool };
}

/** A tool that a function calls. A server is asked for it only once it is called. */
export function bindingFor(wanted: string | Tool, scope: Scope): ToolBinding {
  const toolset = typeof wanted === "string" && scope.run.team.toolsetOf(wanted);
  const tools = [{ name: wanted as string, description: "", parameters: {} }];
  return bindingsOf(wanted, scope, toolset ? [{ name: toolset.name, tools }] : [])[0];
}

function childBindings({ canSpawn = [] }: AgentDefinition, step: Scope): ToolBinding[] {
  const bind = (make: (scope: Scope) => Tool, starts?: Definition): ToolBinding => {
    const known = make(step);
    return { spec: specOf(known), isOwn: true, starts, known, load: (_signal, scope = step) => make(scope) };
  };
  const starters = canSpawn.map((each) => {
    const definition = step.run.team.resolve(each);
    return bind((scope) => startTool(definition, scope, QUERY), definition);
  });
  return starters.length ? [...starters, bind(waitTool)] : [];
}
