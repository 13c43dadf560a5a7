import { z } from "zod";
import type { WaitKind } from "../../../mod.ts";
import { STATUSES } from "../../statuses.ts";
import { AnyObject, Labels, Names } from "./common.ts";

export const Refusal = z.object({
  detail: z.string().describe("What is wrong, and what to do."),
  code: z.string(),
  run_id: z.string().optional().describe("The run, where one was started."),
  errors: z.array(z.object({ path: z.array(z.union([z.string(), z.int()])), message: z.string() })).optional()
    .describe("The fields at fault."),
  error: AnyObject.optional().describe("Under /v1, the same in OpenAI's form."),
}).meta({ id: "Refusal" });

export const Status = z.enum(STATUSES);

const Failure = z.object({
  code: z.string(),
  message: z.string(),
  limit: z.enum(["tokens", "cost_usd"]).optional().describe(
    "For budget_exceeded: the limit that was reached.",
  ),
}).meta({ id: "Failure" });

const WAIT_KINDS: { readonly [Kind in WaitKind]: Kind } = {
  approval: "approval",
  in_doubt: "in_doubt",
  question: "question",
  signal: "signal",
  child: "child",
  timer: "timer",
};

const Marks = z.object({ untrusted: z.array(z.string()), private: z.array(z.string()) }).partial();

export const Wait = z.object({
  id: z.string(),
  kind: z.enum(WAIT_KINDS),
  tool: z.string().describe("The tool or the step."),
  arguments: AnyObject,
  path: Names,
  call_id: z.string().nullish().describe("The id of the model's call. A step has none."),
  requested_at: z.string().optional(),
  expires_at: z.string().nullish().describe("When it ends by itself."),
  preview: z.string().optional().describe("More for a person to read, such as the diff of an edit."),
  question: z.string().optional(),
  choices: Names.optional().describe("Answers to offer for a question."),
  schema: AnyObject.optional().describe("JSON Schema that the answer to a question must fit."),
  of: z.enum(["approver", "user"]).optional()
    .describe("approver: a question that the run's own user cannot answer. user: an approval that they can."),
  signal: z.string().optional().describe("The name of the signal."),
  signal_key: z.string().optional().describe("The key that `POST /signals/{name}` finds the wait by."),
  child_id: z.string().optional().describe("The child run that must end."),
  idempotency_key: z.string().optional().describe("The key that a call in doubt was given."),
  started_at: z.string().optional().describe("When a call in doubt started."),
  undoing: z.literal(true).optional().describe(
    "A call in doubt is about to be undone, and cannot run again.",
  ),
  refined: z.literal(true).optional().describe(
    "A signal's schema is code, which may ask more than schema says.",
  ),
  after: z.int().optional().describe("For a signal: the seq of an event from just before the wait began."),
  reason: z.string().optional().describe("For a timer that waits out an outage: why the last call failed."),
  provider: z.string().optional().describe("The provider that has the outage."),
  model: z.string().optional().describe("The model that has it."),
  fails_at: z.string().optional().describe("When the run fails if the outage lasts."),
  flow: Marks.required().optional()
    .describe("For a call that untrusted text holds: the sources of the text that led to it."),
  earlier: z.unknown().optional().describe(
    "For a call that a fork's source or a replaced turn has made: its result there.",
  ),
  error: Failure.optional().describe("For a call in doubt: how its last attempt failed."),
}).meta({ id: "Wait" });

export const Usage = z.object({
  model_calls: z.int(),
  input_tokens: z.int(),
  output_tokens: z.int(),
  cached_tokens: z.int(),
  cache_write_tokens: z.int().optional(),
  reasoning_tokens: z.int().optional(),
  web_searches: z.int().optional(),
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
  output: z.unknown().describe(
    "The answer as JSON, where its agent has an output schema. Or what a function returned.",
  ),
  stop_reason: z.string().nullable().describe("end_turn, max_iterations, max_tokens or refusal."),
  step_count: z.int(),
  message_count: z.int(),
  variables: AnyObject.describe("Empty for all but operators."),
  tools_used: Names,
  usage: Usage,
  own_usage: Usage.optional().describe("For a fork: the part of `usage` that its source had not paid for."),
  waiting: z.array(Wait).describe(
    "What it waits for. A stopped run lists the calls that may have taken effect.",
  ),
  error: Failure.nullable(),
  steps: z.record(z.string(), StepResult).optional().describe("The steps of a DAG."),
  citations: z.array(z.object({ url: z.string(), title: z.string().optional(), text: z.string().optional() }))
    .optional(),
  undone: Names.optional().describe("The tools and steps that were undone, in that order."),
  not_undone: Names.optional().describe("Those that changed something and have no undo."),
  marks: Marks.optional()
    .describe("The sources of its text, where any is untrusted."),
  may_have_acted: Names.optional().describe("The tools and steps that began, and did not succeed."),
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
  labels: Labels,
  message: z.string().optional().describe("The start of its first message."),
  parent: z.object({ run_id: z.string(), seq: z.int(), started: z.literal(true).optional() }).optional()
    .describe("Where it was forked from, or with `started`, the run that started it as a child."),
  replaces: z.string().optional().describe("The run whose turn in the session it is to take the place of."),
  background: z.boolean(),
  interrupted: z.boolean().optional().describe("Set where it is running, and its process has died."),
  created_at: z.string(),
  updated_at: z.string(),
}).meta({ id: "Run" });

const Next = z.string().nullable().describe("Give it as `after` for the next page. Null on the last.");

export const RunPage = z.object({
  runs: z.array(Run),
  next: Next,
}).meta({ id: "RunPage" });

export const Accepted = z.object({
  run_id: z.string(),
  after: z.int().optional().describe(
    "Where a request with an Idempotency-Key has moved a run on: the seq after which its events follow from that.",
  ),
}).meta({ id: "Accepted" });

export const Published = z.object({
  run_ids: Names.describe("The runs that were waiting for it."),
}).meta({ id: "Published" });

export const Sent = z.object({
  run_id: z.string(),
  read_by: Names.nullable().describe("The path of the agent that reads it. Null until the run goes on."),
}).meta({ id: "Sent" });

export const Forked = z.object({
  run_id: z.string(),
  may_repeat: Names.describe("The tools and steps that the fork asks about before it runs them again."),
}).meta({ id: "Forked" });

const Message = z.looseObject({
  id: z.string(),
  timestamp: z.string(),
  role: z.enum(["system", "user", "assistant", "tool"]),
  content: z.union([z.string(), z.array(AnyObject)]),
  metadata: AnyObject,
}).meta({ id: "Message" });

export const ModelRequest = z.object({
  system: z.string(),
  messages: z.array(z.looseObject({ role: z.string() })),
  tools: z.array(z.looseObject({ name: z.string() })),
  settings: AnyObject.optional().describe("Such as the model and its temperature."),
}).meta({ id: "ModelRequest" });

export const StepInputs = z.object({
  message: z.string().describe("The text of the conversation's last message."),
  variables: AnyObject,
}).meta({ id: "StepInputs" });

const SESSION = {
  id: z.string(),
  user_id: z.string().nullable(),
  tenant: z.string().nullable(),
  last_run_id: z.string(),
  updated_at: z.string(),
};

export const SessionPage = z.object({ sessions: z.array(z.object(SESSION)), next: Next }).meta({
  id: "SessionPage",
});

export const Session = z.object({
  ...SESSION,
  summary: z.string().nullable().describe("Stands for the turns before `messages`."),
  messages: z.array(Message),
  transcript: z.array(Message).describe("Every message, summarised or not."),
  actions: z.array(
    z.object({ time: z.string(), agent: z.string().nullable(), tool: z.string(), arguments: AnyObject }),
  ),
  hypothesis: z.string().nullable(),
  context_tokens: z.number(),
  marks: Marks.optional().describe("For operators: the sources of its text."),
  replaced: Names.optional().describe(
    "For operators: its runs that had stopped when their turns were replaced.",
  ),
  doubts: z.array(AnyObject).optional().describe("For operators: the calls of its runs that may have acted."),
}).meta({ id: "Session" });
