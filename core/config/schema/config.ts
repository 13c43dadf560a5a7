import { z } from "zod";
import { RANGES } from "../ranges.ts";
import { agent, model } from "./agent.ts";
import { data, flag, number, text, textMap, texts, traits, url } from "./values.ts";
import { workflow } from "./workflow.ts";

const price = z.object({
  input: number(RANGES.dollars, "Dollars per million input tokens."),
  output: number(RANGES.dollars, "Dollars per million output tokens."),
});

const provider = z.object({
  base_url: url("The host's address."),
  headers: textMap("Sent with each request."),
  api_key_env: text("The variable that holds the key. A declared host without it gets no key.")
    .regex(/^[A-Za-z_]\w*$/, "Expected the name of a variable, such as LAB_KEY, and not its value."),
  api: z.enum(["chat", "responses", "anthropic", "gemini"]).describe("The protocol. Default: chat."),
  timeout_ms: number(RANGES.milliseconds, "For one call, its retries included. Default: 600000."),
  idle_timeout_ms: number(RANGES.milliseconds, "The longest silence in a stream. Default: 120000."),
  max_retries: number(RANGES.countOrZero, "Further attempts after a failed one. Default: 2."),
  max_concurrency: number(RANGES.count, "Calls in flight."),
  requests_per_minute: number(RANGES.count, "Calls started in a minute."),
  tokens_per_minute: number(RANGES.count, "Tokens in a minute."),
  prices: z.record(z.string(), price).describe("Prices, by model."),
}).partial().register(traits, { unset: "warning" });

const server = z.object({
  command: text("The program of a stdio server."),
  args: texts("Its arguments."),
  env: textMap("Its environment, on top of a minimal one."),
  cwd: text("Its working directory. Default: the config's folder."),
  url: url("The address of a remote server."),
  transport: z.enum(["stdio", "local", "http", "streamable-http", "sse"])
    .describe("Default: stdio for a command. For a url, Streamable HTTP and then SSE."),
  headers: textMap("Sent with each request."),
  timeout_ms: number(RANGES.milliseconds, "Replaces limits.tool_timeout_ms for its tools."),
  disabled: flag("Leaves the server out."),
}).partial();

export const servers = z.record(
  z.string(),
  server.extend({ type: server.shape.transport.describe("Another name for transport.") })
    .register(traits, { unset: "warning" }),
);

export const limits = z.object({
  max_steps: number(RANGES.count, "Agent replies plus functions. Default: 100."),
  max_depth: number(RANGES.handoffDepth, "Hand-offs inside one another. Default: 3."),
  cycle_detection: flag("Refuses a hand-off to one of the callers. Default: true."),
  tool_timeout_ms: number(RANGES.milliseconds, "For one tool call. Default: 30000."),
  max_tool_output: number(RANGES.count, "Characters of a tool's result. Default: 100000."),
  timeout_ms: number(RANGES.milliseconds, "Active time, without waits for a person."),
  tokens: number(RANGES.count, "Input plus output tokens."),
  cost_usd: number(RANGES.dollars, "Dollars. Every model then needs a known price."),
}).partial();

const policy = z.union([
  z.object({
    tool: text("A tool's or an MCP server's name."),
    requires: z.enum(["approval"]).describe("Makes the tool wait for a person, whoever calls it."),
    when: text("CEL over args and vars. One that cannot be evaluated counts as true.").optional(),
  }),
  z.object({
    from: text("An agent or a workflow."),
    never_reaches: text("A tool, server, agent or workflow that nothing may lead it to."),
  }),
]);

export const config = z.object({
  $schema: text("Tells an editor where this schema is."),
  defaults: z.object({ model: model("The model of each agent that names none.").optional() })
    .describe("What agents get unless they say otherwise."),
  providers: z.record(z.string(), provider).describe("Hosts to declare, or built-in providers to adjust."),
  plugins: texts("Modules, or folders of modules."),
  mcp_servers: z.union([z.string().register(traits, { unset: "problem" }), servers])
    .describe("MCP servers by name, or the path of a file that lists them."),
  tool_settings: z.record(z.string(), data("One tool's settings.")).describe("Settings, by tool."),
  limits: limits.describe("Limits on a whole run, at every depth."),
  agents: z.array(agent).describe("Models with a prompt and tools."),
  workflows: z.array(workflow).describe("Ways to combine agents, functions and other workflows."),
  policies: z.array(policy).describe("Rules for the whole team."),
}).partial();

export type ServerEntries = z.infer<typeof servers>;
export type ConfigEntries = z.infer<typeof config>;
