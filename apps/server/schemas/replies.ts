import { z } from "zod";

const AnyObject = z.record(z.string(), z.unknown());
const Names = z.array(z.string());

export const Refusal = z.object({
  detail: z.string().describe("What is wrong, and what to do."),
  code: z.string(),
  run_id: z.string().optional().describe("The run, where one was started."),
  errors: z.array(z.object({ path: z.array(z.union([z.string(), z.int()])), message: z.string() })).optional()
    .describe("The fields at fault."),
  error: AnyObject.optional().describe("Under /v1, the same in OpenAI's form."),
}).meta({ id: "Refusal" });

export const Status = z.enum(["pending", "running", "waiting", "completed", "failed", "cancelled"]);

const Failure = z.object({ code: z.string(), message: z.string() });

const Wait = z.object({
  id: z.string(),
  kind: z.enum(["approval", "in_doubt"]),
  tool: z.string(),
  arguments: AnyObject,
  path: Names,
}).meta({ id: "Wait" });

const Usage = z.object({
  model_calls: z.int(),
  input_tokens: z.int(),
  output_tokens: z.int(),
  cached_tokens: z.int(),
  cost_usd: z.number().nullable().describe("Null where a price is unknown."),
}).meta({ id: "Usage" });

const StepResult = z.object({
  status: z.enum([...Status.options, "skipped"]),
  content: z.string(),
  output: z.unknown(),
  error: Failure.nullable(),
});

const RESULT = {
  run_id: z.string(),
  session_id: z.string().nullable(),
  status: Status,
  content: z.string().describe("The last answer."),
  output: z.unknown().describe("The answer as JSON, where its agent has an output schema."),
  stop_reason: z.string().nullable().describe("end_turn, max_iterations, max_tokens or refusal."),
  step_count: z.int(),
  message_count: z.int(),
  variables: AnyObject,
  tools_used: Names,
  usage: Usage,
  waiting: z.array(Wait).describe("The calls that need a person's answer."),
  error: Failure.nullable(),
  steps: z.record(z.string(), StepResult).optional().describe("The steps of a DAG."),
};

export const Result = z.object(RESULT).meta({ id: "Result" });

export const AgentResult = z.object({ agent_name: z.string(), response: z.string(), ...RESULT })
  .meta({ id: "AgentResult" });

export const WorkflowResult = z.object({ workflow_name: z.string(), ...RESULT }).meta({
  id: "WorkflowResult",
});

export const Run = z.object({
  ...RESULT,
  name: z.string(),
  user_id: z.string().nullable(),
  background: z.boolean(),
  created_at: z.string(),
  updated_at: z.string(),
}).meta({ id: "Run" });

export const RunPage = z.object({
  runs: z.array(Run),
  next: z.string().nullable().describe("Give it as `after` for the next page. Null on the last."),
}).meta({ id: "RunPage" });

export const Accepted = z.object({ run_id: z.string() }).meta({ id: "Accepted" });

export const Forked = z.object({
  run_id: z.string(),
  may_repeat: Names.describe("The tools that are not idempotent and may run again."),
}).meta({ id: "Forked" });

const Message = z.looseObject({
  id: z.string(),
  timestamp: z.string(),
  role: z.enum(["system", "user", "assistant", "tool"]),
  content: z.union([z.string(), z.array(AnyObject)]),
  metadata: AnyObject,
}).meta({ id: "Message" });

export const Session = z.object({
  id: z.string(),
  user_id: z.string().nullable(),
  summary: z.string().nullable().describe("Stands for the turns before `messages`."),
  messages: z.array(Message),
  transcript: z.array(Message).describe("Every message, summarised or not."),
  actions: z.array(
    z.object({ time: z.string(), agent: z.string().nullable(), tool: z.string(), arguments: AnyObject }),
  ),
  hypothesis: z.string().nullable(),
  context_tokens: z.number(),
  last_run_id: z.string(),
  updated_at: z.string(),
}).meta({ id: "Session" });
