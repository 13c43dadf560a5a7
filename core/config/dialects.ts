import { z } from "zod";
import type { McpServerSettings } from "../contracts/mcp.ts";
import type { Pattern } from "../contracts/pattern.ts";
import { ConfigurationError } from "../data/errors.ts";
import { isRecord } from "../util/json.ts";
import type { Path } from "./document.ts";
import { RANGES } from "./ranges.ts";
import { Reader } from "./reader.ts";
import type { Report } from "./report.ts";
import { agentSettings } from "./schema/agent.ts";
import { model } from "./schema/model.ts";
import { config, type ConfigEntries, limits, withPatterns } from "./schema/config.ts";
import { name, number, text, traits, url } from "./schema/values.ts";
import { type Env, expand } from "./variables.ts";

/** A file of any dialect, in the terms of our own. */
export interface Reading {
  readonly entries: ConfigEntries;
  readonly defaultAgent?: string;
  readonly defaultSession?: string;
  readonly modelTimeoutMs?: number;
  /** Servers that are declared outside `mcp_servers`. */
  readonly moreServers?: Readonly<Record<string, McpServerSettings>>;
  /** Turns a path in `entries` into the path in the source. */
  original(path: Path): Path;
}

export function readDialect(report: Report, env: Env, patterns: readonly Pattern[]): Reading {
  const { data } = report.source;
  const { agents } = isRecord(data) ? data : {} as Record<string, unknown>;
  if (Array.isArray(agents) && agents.some((agent) => isRecord(agent) && "agent_id" in agent)) {
    return readAgentIds(report, env, patterns);
  }
  if (isCrew(data)) return readCrew(report, env);
  if (isCrewTasks(data)) {
    throw new ConfigurationError([{ message: CREW_TASKS, path: [], ...report.source.placeOf([]) }]);
  }
  const entries = new Reader(report, env).read(withPatterns(config, patterns)) ?? {};
  return { entries, original: (path) => report.original(path) };
}

const agentIdConfig = config.extend({
  agents: z.array(agentSettings.extend({
    agent_id: name("The agent's name."),
    max_steps: agentSettings.shape.max_iterations,
    session_id: text("The session that a chat continues.").optional(),
  })),
  session_id: text("The session that a chat continues."),
  agent_settings: limits.pick({
    max_depth: true,
    timeout_ms: true,
    tool_timeout_ms: true,
    cycle_detection: true,
  }),
  mcp: z.unknown(),
  tools: z.array(
    z.object({
      name: text("The tool's or the server's name."),
      auth_ref: text("The variable that holds the server's token.").optional(),
      base_url: url("The address of an MCP server.").optional(),
    }).register(traits, { unset: "warning" }),
  ),
}).partial();

/** A `config.json` whose agents have an `agent_id`. */
function readAgentIds(report: Report, env: Env, patterns: readonly Pattern[]): Reading {
  const { agents = [], agent_settings, session_id, tools = [], mcp: _mcp, ...rest } =
    new Reader(report, env, { foreign: true }).read(withPatterns(agentIdConfig, patterns)) ?? {};
  const { timeout_ms, ...runLimits } = agent_settings ?? {};
  const main = agents.find(({ role }) => role === "main");
  const remote = tools.flatMap(({ name, auth_ref, base_url }, index) => {
    const warn = (message: string): void =>
      report.warning(report.original(["tools", index, "auth_ref"]), message);
    if (auth_ref && !base_url) warn("This key is not used without a base_url.");
    if (!base_url) return [];
    const unset = (): void => warn("The variable that this names is not set. Set it, or put it in .env.");
    const headers = auth_ref ? { Authorization: expand(`Bearer \${${auth_ref}}`, env, unset) } : undefined;
    return [[name, { url: base_url, ...headers && { headers } }] as const];
  });
  const keys: Record<string, string> = { name: "agent_id", max_iterations: "max_steps" };
  return {
    entries: {
      ...rest,
      limits: { ...runLimits, ...rest.limits },
      agents: agents.map(({ agent_id, max_steps, session_id: _session, ...settings }) => ({
        name: agent_id,
        ...max_steps && { max_iterations: max_steps },
        ...settings,
      })),
    },
    defaultAgent: main?.agent_id,
    defaultSession: session_id ?? (main ?? agents[0])?.session_id,
    modelTimeoutMs: timeout_ms,
    moreServers: Object.fromEntries(remote),
    original: (path) => report.original(path[0] === "agents" ? rename(path, 2, keys) : path),
  };
}

const crew = z.record(
  z.string(),
  z.object({
    role: text("Its job title."),
    goal: text("What it works towards."),
    backstory: text("Who it is."),
    llm: model("Its model."),
    max_iter: number(RANGES.iterations, "Model replies in one execution."),
  }).partial(),
);

const CREW_TASKS =
  "This is CrewAI's tasks.yaml, which Troupe does not read. Name the agents.yaml beside it " +
  "as the config, and give a task's description as the message. To run tasks in order, write a workflow " +
  "of type sequential: see docs/workflows.md.";

function isCrew(data: unknown): boolean {
  return foreignEntries(data).some((entry) => ["role", "goal", "backstory"].some((part) => part in entry));
}

function isCrewTasks(data: unknown): boolean {
  return foreignEntries(data).some((entry) =>
    "expected_output" in entry || ("description" in entry && "agent" in entry)
  );
}

/** The maps under keys that are not ours, in a file that has no `agents`. */
function foreignEntries(data: unknown): Record<string, unknown>[] {
  if (!isRecord(data) || "agents" in data) return [];
  return Object.keys(data).filter((key) => !(key in config.shape)).map((key) => data[key]).filter(isRecord);
}

/** CrewAI's `agents.yaml`: agents by name, with `{name}` for variables. */
function readCrew(report: Report, env: Env): Reading {
  const members = Object.entries(new Reader(report, env, { foreign: true }).read(crew) ?? {});
  const agents = members.map(([name, { role, goal, backstory, llm, max_iter }]) => {
    const [title, aim, story] = [role, goal, backstory].map((part) => part?.trim());
    const prompt = [title && `Your role: ${title}`, aim && `Your goal: ${aim}`, story].filter(Boolean);
    return {
      name,
      ...title && { role: title },
      ...aim && { description: aim },
      ...prompt.length && { system_prompt: toTemplate(prompt.join("\n\n")) },
      ...llm && { model: llm },
      ...max_iter && { max_iterations: max_iter },
    };
  });
  const original = (path: Path): Path =>
    path[0] === "agents"
      ? rename([agents[Number(path[1])].name, ...path.slice(2)], 1, { model: "llm" })
      : path;
  return { entries: { agents }, original };
}

/** Indexing works for any name, where `vars.in` and `vars.first-name` would not. */
function toTemplate(text: string): string {
  return text.replace(/(?<!\{)\{([A-Za-z_][\w-]*)\}/g, '{{ vars["$1"] }}');
}

function rename(path: Path, position: number, names: Record<string, string>): Path {
  return path.map((key, index) => index === position && Object.hasOwn(names, key) ? names[key] : key);
}
