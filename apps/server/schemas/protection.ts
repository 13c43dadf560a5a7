import { z } from "zod";
import { AUDIT_ACTIONS } from "../../audit.ts";
import { Id, Labels } from "./common.ts";
import { By, RunQuery } from "./requests.ts";

const Action = z.enum(AUDIT_ACTIONS);

export const AuditQuery = RunQuery.pick({
  status: true,
  name: true,
  user_id: true,
  label: true,
  limit: true,
  after: true,
})
  .extend({
    action: Action.optional(),
    by: Id.optional().describe("Only what this person did."),
    run_id: Id.optional().describe("Only what was done to this run."),
    since: RunQuery.shape.since.describe("Only the entries at or after this time."),
    until: RunQuery.shape.until.describe("Only the entries before this time."),
  });

export const AuditPage = z.object({
  entries: z.array(z.object({
    id: z.string(),
    time: z.string(),
    action: Action,
    by: z.string().nullable().describe("Who did it, where they were named."),
    run_id: z.string().nullable().describe("The run that it was done to, which may be gone."),
    tool: z.string().nullable().describe("The tool or step whose wait was answered."),
    name: z.string().nullable().describe("The run's agent or workflow."),
    user_id: z.string().nullable().describe("The run's user. One who is erased is named by a digest."),
    labels: Labels,
  })),
  next: z.string().nullable().describe("The `after` of the next page."),
}).meta({ id: "AuditPage" });

export const EraseRequest = z.strictObject({
  user_id: Id.nullish().describe("The user. Without one, the whole tenant is erased."),
  labels: z.strictObject({ tenant: z.string().optional() }).nullish().describe(
    "The tenant. It is needed where several have the user's id. An empty name stands for no tenant.",
  ),
  by: By,
}).meta({ id: "EraseRequest", example: { user_id: "ann" } });

export const Erased = z.object({
  cancelled: z.int().describe("The runs that had not ended."),
  runs: z.int(),
  sessions: z.int(),
  memories: z.int(),
}).meta({ id: "Erased" });
