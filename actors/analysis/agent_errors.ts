import { RANGES } from "../../core/config/ranges.ts";
import type { ModelSpec } from "../../core/contracts/provider.ts";
import type { Problem } from "../../core/data/errors.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import { AGENT_KEYS, MODEL_KEYS } from "../../core/team/keys.ts";
import { overlaps, toolName } from "../../core/team/links.ts";
import { splitModelId } from "../../core/team/models.ts";
import { toJsonSchema } from "../../core/team/schema.ts";
import { HANDOFF_PREFIX, isStep, nameOf, START_PREFIX, TRANSFER_PREFIX } from "../../core/team/steps.ts";
import { parseDuration } from "../../core/util/duration.ts";
import { checkNamesakes } from "../patterns/common.ts";
import type { Inspector } from "./inspector.ts";
import { inspectRemote } from "./remote_errors.ts";
import type { Path } from "./links.ts";

const { count, countOrZero, iterations, maxTokens, planning, temperature, topP } = RANGES;

export function inspectAgent(inspector: Inspector, agent: AgentDefinition, at: Path): void {
  inspector.keys(at, agent, AGENT_KEYS);
  checkNamesakes(inspector.team.linksOf(agent), inspector.checkerAt(at));
  if (agent.approvalTimeout !== undefined) {
    inspector.attempt([...at, "approval_timeout"], () => parseDuration(agent.approvalTimeout));
  }
  if (agent.a2a !== undefined) inspectRemote(inspector, agent, at);
  const { adapters } = inspector.team;
  const { adapter, memory, outputSchema } = agent;
  inspector.template([...at, "system_prompt"], agent.systemPrompt);
  for (const { spec, path } of modelsOf(agent)) inspectModel(inspector, spec, [...at, ...path]);
  inspector.tools([...at, "tools"], agent.tools);
  inspectOffered(inspector, agent, agent.approval, [...at, "approval"], "require approval in a policy");
  inspectOffered(inspector, agent, agent.exposeTools, [...at, "expose_tools"], "give the tool expose: true");
  inspector.numbers(at, agent, { maxIterations: iterations });
  inspector.numbers([...at, "context"], agent.context, {
    maxTurns: count,
    keepTurns: countOrZero,
    maxTokens: count,
  });
  inspector.numbers([...at, "planning"], agent.planning, { breadth: planning, depth: planning });
  if (typeof memory === "object") inspector.numbers([...at, "memory"], memory, { maxResults: count });
  if (agent.inputSchema) inspector.attempt([...at, "input_schema"], () => toJsonSchema(agent.inputSchema!));
  if (outputSchema) inspector.attempt([...at, "output_schema"], () => toJsonSchema(outputSchema));
  if (adapter !== undefined && !adapters.has(adapter)) {
    inspector.unknown(
      [...at, "adapter"],
      "adapter",
      adapter,
      () => adapters.list(),
      "Load the plugin that has it.",
    );
  }
}

/** What untyped code has got wrong in an agent's lists. */
export function shapeMistake(agent: AgentDefinition): Problem | undefined {
  const key = (["tools", "fallback", "approval", "exposeTools", "canCall", "canSpawn"] as const).find((key) =>
    !Array.isArray(agent[key] ?? [])
  );
  if (key) return { message: "Expected a list.", path: [key] };
  for (const key of ["approval", "exposeTools"] as const) {
    const index = agent[key]?.findIndex((name) => typeof name !== "string") ?? -1;
    if (index >= 0) return { message: "Expected a name.", path: [key, index] };
  }
  const callee = agent.canCall?.findIndex((step) => !isStep(step)) ?? -1;
  if (callee >= 0) {
    return {
      message: "Expected a step: a name, a function, or something that the Troupe built.",
      path: ["canCall", callee],
    };
  }
}

/** The models that an agent names itself, with their keys. */
function modelsOf({ model, fallback = [], planning }: AgentDefinition): { spec: ModelSpec; path: Path }[] {
  return [
    ...model === undefined ? [] : [{ spec: model, path: ["model"] }],
    ...fallback.map((spec, index) => ({ spec, path: ["fallback", index] })),
    ...planning?.model === undefined ? [] : [{ spec: planning.model, path: ["planning", "model"] }],
  ];
}

export function inspectModel(inspector: Inspector, spec: ModelSpec, path: Path): void {
  const { team } = inspector;
  const id = typeof spec === "string" ? spec : spec?.id;
  if (typeof id !== "string") return inspector.report(path, 'Expected "provider/name", alone or as an id.');
  inspector.keys(path, spec, MODEL_KEYS);
  if (typeof spec === "object") inspector.numbers(path, spec, { temperature, topP, topK: count, maxTokens });
  const { provider } = splitModelId(id);
  if (provider !== undefined && team.adapters.has(provider)) return;
  if (provider === undefined || team.providers.has(provider)) {
    return inspector.attempt(path, () => team.model(spec));
  }
  const known = (): { name: string }[] => [...team.providers.list(), ...team.adapters.list()];
  inspector.unknown(path, "provider", provider, known, "Declare it under providers, with its base_url.");
}

/** Each of `names` must be something that the agent can call. */
function inspectOffered(
  inspector: Inspector,
  agent: AgentDefinition,
  names: readonly string[] | undefined,
  at: Path,
  otherMend: string,
): void {
  if (!names?.length) return;
  const { team } = inspector;
  const handoffs = (agent.canCall ?? []).map((step) => HANDOFF_PREFIX + nameOf(step));
  const offered = [
    ...team.toolsOf(agent).map(toolName),
    ...handoffs,
    ...(agent.canSpawn ?? []).map((step) => START_PREFIX + nameOf(step)),
  ];
  for (const [index, name] of names.entries()) {
    const isTransfer = name.startsWith(TRANSFER_PREFIX) &&
      team.agents.has(name.slice(TRANSFER_PREFIX.length));
    if (isTransfer || offered.some((tool) => overlaps(team, tool, name))) continue;
    const hint = inspector.hint(
      handoffs.includes(HANDOFF_PREFIX + name) ? HANDOFF_PREFIX + name : name,
      () => offered,
    );
    inspector.report(
      [...at, index],
      `${JSON.stringify(name)} is not among this agent's tools, servers or hand-offs.` +
        (hint || ` List it under tools, or ${otherMend}.`),
    );
  }
}
