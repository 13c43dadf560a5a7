import { z } from "zod";
import { RANGES } from "../ranges.ts";
import { model } from "./model.ts";
import {
  data,
  expose,
  flag,
  name,
  number,
  text,
  textMap,
  texts,
  traits,
  untrustedInput,
  url,
} from "./values.ts";

const context = z.object({
  max_turns: number(RANGES.count, "User turns before a summary. Default: 20."),
  keep_turns: number(RANGES.countOrZero, "The latest turns, which stay as they are. Default: 5."),
  max_tokens: number(RANGES.count, "Tokens before a summary. Default: three quarters of the model's window."),
}).partial();

const memory = z.object({
  namespace: text("Agents with the same namespace share memories. Default: the agent's name."),
  max_results: number(RANGES.count, "How many memories join the context. Default: 5."),
}).partial();

const planning = z.object({
  type: z.enum(["tree_of_thought"]).describe("The method."),
  breadth: number(RANGES.planning, "Branches proposed at each level. Default: 3."),
  depth: number(RANGES.planning, "Levels. Default: 2."),
  model: model("The model that plans. Default: the agent's."),
}).partial();

const a2a = z.object({
  url: url("The address of its card, or the one under which that is at .well-known/agent-card.json."),
  headers: textMap("Sent with each request.").optional(),
});

export const agentSettings = z.object({
  description: text("Shown in listings, and to agents that may call this one."),
  role: text("Its job title, shown beside the description."),
  expose,
  expose_tools: texts("Those of its tools, servers or hand-offs whose arguments and results users see."),
  system_prompt: text("Its instructions, with {{ vars.name }} for variables."),
  identity: flag("Puts its name, its role and the run's start time before the prompt. Default: false."),
  model: model("provider/name, or a map with settings. Default: defaults.model."),
  fallback: z.array(model("A spare model.")).describe(
    "Models tried in order, once the one before has failed.",
  ),
  tools: texts("Names of tools. An MCP server's name means all its tools."),
  approval: texts("Those of its tools, servers or hand-offs that wait for a person."),
  approval_timeout: text("After this long, such as 48h, an approval or a question with no answer is denied."),
  max_iterations: number(RANGES.iterations, "Model replies in one execution. Default: 10."),
  allow_incomplete: flag(
    "An answer that is cut off, or an agent that runs out of iterations, still completes. Default: false.",
  ),
  can_spawn: texts(
    "Agents and workflows to start as runs of their own, with the tools start_<name> and wait_for_runs.",
  ),
  can_call: texts("Agents and workflows, offered as the tools handoff_to_<name>."),
  input_schema: data("JSON Schema that a run's variables must fit."),
  untrusted_input: untrustedInput,
  tool_search: flag("Offers find_tools, and then only the tools that it has found. Default: false."),
  output_schema: data("JSON Schema that the answer must fit."),
  output_key: text("The variable that receives the answer."),
  context: context.describe("When older history is summarised."),
  skills: texts("Folders of skills."),
  memory: z.union([z.boolean(), memory]).describe("Gives it long-term memory."),
  knowledge: texts("Files and folders for search_knowledge."),
  planning: planning.describe("Makes it plan before its first reply."),
  adapter: text("Runs it through another framework."),
  a2a: a2a.describe("Makes it an agent that lives elsewhere, and speaks A2A.").register(traits, {
    unset: "warning",
  }),
}).partial();

export const agent = z.object({ name: name("Unique among agents and workflows."), ...agentSettings.shape });

export type AgentEntry = z.infer<typeof agent>;
