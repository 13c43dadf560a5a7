import { z } from "zod";
import type { Limits, StartOptions } from "../../../mod.ts";
import { Status } from "./replies.ts";

export const Id = z.string().min(1).max(256).refine(
  (id) => !/\p{Cc}/u.test(id),
  "Must hold no control character",
);

/** Clients in many languages write null for a field that they leave out. */
const START = {
  message: z.string().nullish().describe("What to ask."),
  variables: z.record(z.string(), z.unknown()).nullish().describe(
    "The values that prompts and conditions read.",
  ),
  session_id: Id.nullish().describe("Continues the stored conversation with this id."),
  user_id: Id.nullish().describe("Whose run it is. Sessions and memories are kept apart by user."),
  max_steps: z.int().min(1).max(1000).nullish().describe("Replaces the team's limit on steps."),
};
const EXAMPLE = { message: "What is (17 + 4) * 3?" };

export const WorkflowRequest = z.strictObject(START).meta({ id: "WorkflowRequest", example: EXAMPLE });

export const AgentRequest = z.strictObject({
  ...START,
  message: z.string().regex(/\S/, "Must not be empty").describe("What to ask."),
}).meta({ id: "AgentRequest", example: EXAMPLE });

export const RunRequest = z.strictObject({ name: z.string().describe("An agent or a workflow."), ...START })
  .meta({ id: "RunRequest", example: { name: "assistant", ...EXAMPLE } });

export const AnswerRequest = z.strictObject({
  approved: z.boolean().describe("Whether the tool may run."),
  reason: z.string().nullish().describe("What the model is told after a denial."),
  by: z.string().nullish().describe("Who answered."),
}).meta({ id: "AnswerRequest", example: { approved: true } });

export const ForkRequest = z.strictObject({
  at: z.int().min(1).describe("The seq of the last event whose outcome is kept."),
}).meta({ id: "ForkRequest", example: { at: 1 } });

export const RunQuery = z.object({
  status: Status.optional(),
  name: Id.optional().describe("Only the runs of this agent or workflow."),
  limit: z.coerce.number().int().min(1).max(500).default(50),
  after: Id.optional().describe("The `next` of the page before."),
});

/** What stores take as a `seq`. */
const Seq = z.string().regex(/^\d{0,9}$/, "Must be the seq of an event");

export const EventQuery = z.object({
  after: Seq.optional().describe("Starts after the event with this seq."),
  follow: z.enum(["true", "false"]).default("true").describe(
    "With false, sends what is recorded and closes.",
  ),
});

export const EventHeaders = z.object({
  "last-event-id": Seq.optional().describe("Starts after this event. It wins over `after`."),
});

export const SubmitHeaders = z.object({
  "idempotency-key": Id.optional().describe("The same key from the same user gives the same run."),
});

export const SessionQuery = z.object({ user_id: Id.optional().describe("Whose session it is.") });

export type StartRequest = z.infer<typeof WorkflowRequest>;

export function startOptionsOf(body: StartRequest): StartOptions & { limits?: Limits } {
  return {
    variables: body.variables ?? undefined,
    session: body.session_id ?? undefined,
    user: body.user_id ?? undefined,
    limits: body.max_steps ? { maxSteps: body.max_steps } : undefined,
  };
}
