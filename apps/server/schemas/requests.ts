import { z } from "zod";
import type { UsageQuery as Grouping } from "../../../mod.ts";
import { AnyObject, Id, Labels } from "./common.ts";
import { Status } from "./replies.ts";

const Attachment = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("text"), text: z.string() }),
  z.strictObject({
    type: z.enum(["image", "pdf"]),
    media_type: z.string().regex(
      /^(image\/[\w.+-]+|application\/pdf)$/,
      "Must be an image's type, or application/pdf",
    ),
    data: z.string().regex(/^[A-Za-z0-9+/]+={0,2}$/, "Must be base64"),
    name: z.string().optional(),
  }),
  z.strictObject({ type: z.literal("file"), name: z.string(), data: z.base64() })
    .describe("An image, a PDF, or text in any common encoding. Its content decides which."),
]).meta({ id: "Attachment" });

/** Clients in many languages write null for a field that they leave out. */
const START = {
  message: z.string().nullish().describe("What to ask."),
  variables: AnyObject.nullish().describe(
    "The values that prompts and conditions read.",
  ),
  attachments: z.array(Attachment).nullish().describe("Images, PDFs and texts that go with the message."),
  session_id: Id.nullish().describe("Continues the stored conversation with this id."),
  user_id: Id.nullish().describe(
    "Whose run it is, where an operator asks. A user's runs are always their own.",
  ),
  labels: Labels.nullish().describe(
    "What an operator labels the run with. A user's runs have that user's labels.",
  ),
  max_steps: z.int().min(1).max(1000).nullish().describe(
    "Replaces the team's limit on steps. Only an operator can raise it.",
  ),
};
const EXAMPLE = { message: "What is (17 + 4) * 3?" };

export const WorkflowRequest = z.strictObject(START).meta({ id: "WorkflowRequest", example: EXAMPLE });

export const AgentRequest = z.strictObject({
  ...START,
  message: z.string().regex(/\S/, "Must not be empty").describe("What to ask."),
}).meta({ id: "AgentRequest", example: EXAMPLE });

export const RunRequest = z.strictObject({
  name: z.string().describe("An agent or a workflow."),
  ...START,
  priority: z.int().min(-1e9).max(1e9).nullish().describe(
    "Workers take runs of a higher priority first. Only an operator can set it.",
  ),
}).meta({ id: "RunRequest", example: { name: "NAME", ...EXAMPLE } });

export const AnswerRequest = z.strictObject({
  approved: z.boolean().nullish().describe("Whether the tool may run. `arguments` or `value` imply true."),
  arguments: AnyObject.nullish().describe(
    "What to run an approved tool with, in place of the model's arguments.",
  ),
  value: z.unknown().optional().describe(
    "The answer to a question, or the result of a call in doubt that did happen.",
  ),
  reason: z.string().nullish().describe("What the model is told after a denial."),
  by: z.string().nullish().describe(
    "Who answered, where an operator does. A user's answer is signed with their id.",
  ),
}).refine(
  (answer) => (answer.approved ?? answer.arguments ?? undefined) !== undefined || answer.value !== undefined,
  { path: ["approved"], message: "Must be true or false, unless there are arguments or a value" },
).meta({ id: "AnswerRequest", example: { approved: true } });

export const MessageRequest = z.strictObject({
  message: z.string().regex(/\S/, "Must not be empty").describe(
    "What the agent reads before its next reply.",
  ),
}).meta({ id: "MessageRequest", example: { message: "Keep it short." } });

export const SignalRequest = z.strictObject({
  payload: z.unknown().optional().describe("Any JSON. It is the result of the step that waits."),
  id: Id.nullish().describe("The wait that it is for, where several wait for that name."),
}).meta({ id: "SignalRequest", example: { payload: { id: "P-1" } } });

export const PublishRequest = z.strictObject({
  key: Id.describe("What the runs wait for, such as an order's number."),
  payload: z.unknown().optional().describe("Any JSON. It is the result of each step that waits."),
  labels: Labels.nullish().describe(
    "It reaches only the runs of the `tenant` here, or else the caller's, or with neither, runs that have no tenant.",
  ),
}).meta({ id: "PublishRequest", example: { key: "INV-7", payload: { amount: 120 } } });

const Count = z.int().min(1).optional();

export const ResumeRequest = z.object({
  limits: z.strictObject({
    max_steps: Count,
    tokens: Count,
    cost_usd: z.number().positive().optional(),
    timeout_ms: Count,
  }).nullish().describe("Limits that replace the run's from here on. Only an operator may give them."),
}).meta({ id: "ResumeRequest", example: {} });

export const By = Id.nullish().describe("Who does it, for the audit. Default: the caller's id.");

export const UndoRequest = z.object({ by: By }).meta({ id: "UndoRequest", example: {} });

export const ExportQuery = z.object({ by: Id.optional().describe(By.description!) });

export const ForkRequest = z.strictObject({
  at: z.int().min(1).describe("The seq of the last event whose outcome is kept."),
  by: By,
}).meta({ id: "ForkRequest", example: { at: 1 } });

export const Time = z.string().refine(
  (time) => !Number.isNaN(Date.parse(time)),
  "Must be a time in ISO 8601",
);

const LABEL = /^([A-Za-z][\w.-]*)[:=](\P{Cc}+)$/u;

const LabelFilter = z.array(z.string().regex(LABEL, "Must be KEY:VALUE or KEY=VALUE"))
  .transform((labels) => labels.map((label) => label.match(LABEL)!.slice(1)))
  .refine((pairs) => new Set(pairs.map(([key]) => key)).size === pairs.length, "Must name each key once")
  .transform((pairs): Record<string, string> => Object.fromEntries(pairs))
  .optional().describe("Only the runs with this label, as KEY:VALUE or KEY=VALUE. Repeat it for more.");

const PAGE = {
  limit: z.coerce.number().int().min(1).max(500).default(50),
  after: z.string().min(1).max(2048).regex(/^\P{Cc}*$/u, "Must hold no control character").optional()
    .describe("The `next` of the page before."),
};

export const RunQuery = z.object({
  status: Status.optional(),
  name: Id.optional().describe("Only the runs of this agent or workflow."),
  user_id: Id.optional().describe("Only the runs of this user."),
  label: LabelFilter,
  session_id: Id.optional().describe(
    "Only the runs in this session of that user and tenant, or else of none.",
  ),
  id_prefix: Id.optional().describe("Only the runs whose id starts so."),
  needs_person: z.stringbool().optional().describe(
    "Only the runs that had an approval, a question or a call in doubt when a process last left them.",
  ),
  since: Time.optional().describe("Only the runs made at or after this time."),
  until: Time.optional().describe("Only the runs made before this time."),
  ...PAGE,
});

export const SessionListQuery = z.object({
  user_id: Id.optional().describe("Only the sessions of this user."),
  ...PAGE,
});

export const UsageQuery = z.object({
  by: z.string().regex(
    /^(user|name|model|day|labels\.[\w.-]+)$/,
    "Must be user, name, model, day or labels.KEY",
  )
    .transform((by) => by as Grouping["by"]).prefault("name").describe(
      "user, name, model, day or labels.KEY.",
    ),
  since: Time.optional().describe("From the start of this day, in UTC."),
  until: Time.optional().describe("Up to the start of this day, in UTC."),
  user_id: Id.optional().describe("Only the runs of this user."),
  label: LabelFilter,
});

/** What stores take as a `seq`. */
const Seq = z.string().regex(/^\d{0,9}$/, "Must be the seq of an event");

export const EventQuery = z.object({
  after: Seq.optional().describe("Starts after the event with this seq."),
  follow: z.enum(["true", "false", "until_wait"]).default("true").describe(
    "With false, sends what is recorded and closes. With until_wait, also closes once the run waits.",
  ),
  catch_up: z.enum(["true", "false"]).default("false").describe(
    "For a client that reconnects: sends each open reply from its start, and closes sooner than skip any text.",
  ),
});

export const EventHeaders = z.object({
  "last-event-id": Seq.optional().describe("Starts after this event. It wins over `after`."),
});

export const StartHeaders = z.object({
  "idempotency-key": Id.optional().describe("The same key from the same user gives the same run."),
});

export const KeyHeaders = z.object({
  "idempotency-key": Id.optional().describe("The same request with the same key counts once."),
});

export const MessageHeaders = z.object({
  "idempotency-key": Id.optional().describe("Messages to one run that have the same key count once."),
});

export const SignalHeaders = z.object({
  "idempotency-key": Id.optional().describe("Signals of one name that have the same key count once."),
});

export const PublishHeaders = z.object({
  "idempotency-key": Id.optional().describe("Signals of one name and key that have this count once."),
});

export const SessionQuery = z.object({
  user_id: Id.optional().describe("Whose session it is."),
  tenant: Id.optional().describe("That user's tenant."),
});

export type Attachment = z.infer<typeof Attachment>;
export type KeyHeaders = z.infer<typeof KeyHeaders>;
export type StartHeaders = z.infer<typeof StartHeaders>;
export type StartRequest = z.infer<typeof WorkflowRequest>;
