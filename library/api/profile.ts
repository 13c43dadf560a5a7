import type { Use } from "../../core/contracts/code.ts";
import type { ModelSpec } from "../../core/contracts/provider.ts";
import { DEFAULTS } from "../../core/team/defaults.ts";
import type { AgentDefinition, Definition, WorkflowDefinition } from "../../core/team/definition.ts";
import { toolName } from "../../core/team/links.ts";
import { splitModelId } from "../../core/team/models.ts";
import { toJsonSchema, toParsedJsonSchema } from "../../core/team/schema.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import type { JsonObject } from "../../core/util/json.ts";

/** An agent's model, with the defaults filled in. Only the settings that were written go on the wire. */
export interface ModelProfile {
  /** The prefix. */
  readonly provider: string;
  /** The name after it. */
  readonly name: string;
  /** Default: 0.7. */
  readonly temperature: number;
  /** Default: 1. */
  readonly topP: number;
  /** Default: null. */
  readonly topK: number | null;
  /** As written, or else 4,096: the least that a reply is given. */
  readonly maxTokens: number;
  /** As written. */
  readonly extraParams: JsonObject;
}

/** An agent as plain data, with the defaults filled in. It holds no credential. */
export interface AgentProfile {
  /** Marks an agent. */
  readonly type: "agent";
  /** Its name. */
  readonly name: string;
  /** Its description, or else its role. */
  readonly description: string;
  /** Null where it has none. */
  readonly model: ModelProfile | null;
  /** Set where it lives elsewhere, and is asked over A2A. */
  readonly remote?: true;
  /** As written. */
  readonly systemPrompt: string;
  /** The names of its tools and MCP servers. */
  readonly tools: readonly string[];
  /** Whom it can hand off to. */
  readonly canCall: readonly string[];
  /** What it can start as a child run, where there is any. */
  readonly canSpawn?: readonly string[];
  /** Model replies in one execution. */
  readonly maxIterations: number;
  /** JSON Schema for a run's variables, where it has one. */
  readonly inputSchema?: JsonObject;
  /** JSON Schema for a run's output, where it has one. */
  readonly outputSchema?: JsonObject;
}

/** A workflow as plain data. */
export interface WorkflowProfile {
  /** Its pattern. */
  readonly type: WorkflowDefinition["type"];
  /** Its name. */
  readonly name: string;
  /** Its description. */
  readonly description: string;
  /** The names of what it runs. */
  readonly steps: readonly string[];
  /** For a function: the names of the tools and MCP servers among its `uses`. */
  readonly tools?: readonly string[];
  /** JSON Schema for a run's variables, where it has one. */
  readonly inputSchema?: JsonObject;
  /** JSON Schema for a run's output, where it has one. */
  readonly outputSchema?: JsonObject;
}

/** What a listing shows. */
export type Profile = AgentProfile | WorkflowProfile;

export function profilesOf(team: Team, override: ModelSpec | undefined): Profile[] {
  return [
    ...team.agents.list().map((agent) => agentProfile(team, agent, override)),
    ...team.workflows.list().map((workflow): WorkflowProfile => {
      const { type, name, description = "" } = workflow;
      return {
        type,
        name,
        description,
        steps: team.linksOf(workflow).map(({ step }) => nameOf(step)),
        ...workflow.type === "code" &&
          { tools: (workflow.uses as Use[] ?? []).filter((use) => team.isTool(use)).map(toolName) },
        ...inputOf(workflow),
        ...outputOf(team, workflow),
      };
    }),
  ];
}

function agentProfile(team: Team, agent: AgentDefinition, override: ModelSpec | undefined): AgentProfile {
  const spec = agent.a2a ? undefined : override ?? agent.model ?? team.settings.defaultModel;
  return {
    type: "agent",
    name: agent.name,
    description: agent.description ?? agent.role ?? "",
    model: spec === undefined ? null : modelProfile(team, spec),
    ...agent.a2a && { remote: true },
    systemPrompt: agent.systemPrompt ?? DEFAULTS.systemPrompt,
    tools: [...new Set(team.toolsOf(agent).map(toolName))],
    canCall: (agent.canCall ?? []).map(nameOf),
    ...agent.canSpawn && { canSpawn: agent.canSpawn.map(nameOf) },
    maxIterations: agent.maxIterations ?? DEFAULTS.maxIterations,
    ...inputOf(agent),
    ...outputOf(team, agent),
  };
}

function inputOf({ inputSchema }: AgentDefinition | WorkflowDefinition): { inputSchema?: JsonObject } {
  return inputSchema ? { inputSchema: toJsonSchema(inputSchema) } : {};
}

/** A sequence or a loop that has no schema of its own gives the output of its last step. */
function outputOf(
  team: Team,
  definition?: Definition,
  around: Definition[] = [],
): { outputSchema?: JsonObject } {
  if (!definition || around.includes(definition)) return {};
  if ("outputSchema" in definition && definition.outputSchema) {
    const outputSchema = toParsedJsonSchema(definition.outputSchema);
    return outputSchema ? { outputSchema } : {};
  }
  const last = ["sequential", "loop"].includes(definition.type) && team.linksOf(definition).at(-1);
  return last ? outputOf(team, team.find(last.step), [...around, definition]) : {};
}

/** The prefix may be an adapter's, so it is not looked up. */
function modelProfile(team: Team, spec: ModelSpec): ModelProfile {
  const { model } = DEFAULTS;
  const given = typeof spec === "string" ? { id: spec } : spec;
  const { temperature = model.temperature, topP = model.topP, topK = model.topK } = given;
  const { maxTokens = model.maxTokens, extraParams = {} } = given;
  const { provider = team.providers.getDefault().name, name } = splitModelId(given.id);
  return { provider, name, temperature, topP, topK, maxTokens, extraParams };
}
