import { z } from "zod";
import type { Pattern } from "../../contracts/pattern.ts";
import { RANGES } from "../ranges.ts";
import { agent } from "./agent.ts";
import { model, provider } from "./model.ts";
import { servers } from "./server.ts";
import { data, duration, flag, name, number, text, texts, traits } from "./values.ts";
import { type WorkflowEntry, workflowSchema } from "./workflow.ts";

export const limits = z.object({
  max_steps: number(RANGES.count, "Agent replies, functions, waits, maps and machines. Default: 100."),
  max_depth: number(RANGES.handoffDepth, "Hand-offs inside one another. Default: 3."),
  cycle_detection: flag("Refuses a hand-off to one of the callers. Default: true."),
  tool_timeout_ms: number(RANGES.milliseconds, "For one tool call. Default: 30000."),
  max_tool_output: number(RANGES.count, "Characters of a tool's result. Default: 100000."),
  timeout_ms: number(RANGES.milliseconds, "The run's time, without the time that it waits."),
  tokens: number(RANGES.count, "Input plus output tokens."),
  cost_usd: number(RANGES.dollars, "Dollars. Every model then needs a known price."),
}).partial();

const policy = z.union([
  z.object({
    tool: text("A tool's or an MCP server's name."),
    requires: z.enum(["approval"]).describe("Makes the tool wait for a person, whoever calls it."),
    when: text("CEL over args, vars and labels. One that cannot be evaluated counts as true.").optional(),
  }),
  z.object({
    from: text("An agent or a workflow."),
    never_reaches: text("A tool, server, agent or workflow that nothing may lead it to."),
  }),
  z.object({
    tool: text("A tool's name, or an MCP server's for all its tools together."),
    after: text("It runs only once this tool has succeeded in the run.").optional(),
    at_most: number(RANGES.countOrZero, "The most calls in one run. One in doubt counts.").optional(),
  }),
  z.object({
    tool: text("The name of a tool, an MCP server or a step."),
    untrusted: flag("Its result may hold an outsider's words.").optional(),
    private: flag("Its result may hold what must not leave.").optional(),
    sends: flag("Its arguments can reach an outsider, though it is read-only.").optional(),
    accepts_untrusted: z.union([z.boolean(), z.string()])
      .describe(
        "Lets calls run unasked after untrusted text: true, or CEL over args, input, vars and labels.",
      )
      .optional(),
  }),
  z.object({
    from: text("A source of untrusted text: a tool, a server, a step, a remote agent, or input."),
    never_flows_to: text("A tool, a server or a step that nothing which has read that text can use."),
  }),
]);

const schedule = z.object({
  name: name("Unique among the schedules."),
  cron: text("Five fields, or six with seconds first."),
  timezone: text("An IANA name, such as Europe/Berlin. Default: UTC.").optional(),
  run: text("The agent or workflow."),
  message: text("Each run's message.").optional(),
  variables: data("Each run's variables.").optional(),
  priority: number(RANGES.priority, "Workers take runs of a higher priority first. Default: 0.").optional(),
});

const concurrencyLimit = z.object({
  per: text("user, name or labels.KEY."),
  max: number(RANGES.count, "The most for each."),
});

const budget = z.object({
  name: name("Unique among the budgets. What is spent is kept under it."),
  per: text("user or labels.KEY, which gives each an account of its own.").optional(),
  period: z.enum(["day", "month"]).describe("Starts again each day or month, in UTC. Default: never.")
    .optional(),
  cost_usd: number(RANGES.dollars, "Dollars.").optional(),
  tokens: number(RANGES.count, "Input plus output tokens.").optional(),
});

const WORKFLOWS = "Ways to combine agents, functions and other workflows.";

/** Without its patterns, which say what a workflow holds. */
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
  workflows: z.array(z.custom<WorkflowEntry>()).describe(WORKFLOWS),
  policies: z.array(policy).describe("Rules for the whole team."),
  schedules: z.array(schedule).describe("Runs that start by the clock."),
  budgets: z.array(budget).describe("Limits that hold across runs, restarts and machines."),
  concurrency: z.array(concurrencyLimit).describe("The most background runs at work, over all workers."),
  retention: duration("How long workers let finished runs and idle sessions stay, such as 30d."),
  embeddings: z.object({
    model: text("The embedding model, as provider/name.").register(traits, { unset: "problem" }),
  })
    .describe("Adds search by meaning to knowledge and memory."),
}).partial();

export function withPatterns<Schema extends z.ZodObject>(
  schema: Schema,
  patterns: readonly Pattern[],
): Schema {
  return schema.extend({
    workflows: z.array(workflowSchema(patterns)).describe(WORKFLOWS).optional(),
  }) as z.ZodObject as Schema;
}

export type ConfigEntries = z.infer<typeof config>;
