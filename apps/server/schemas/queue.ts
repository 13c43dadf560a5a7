import { z } from "zod";
import { Id, Labels, Names } from "./common.ts";
import { Status } from "./replies.ts";
import { Time } from "./requests.ts";

export const QueueQuery = z.object({
  tenant: Id.optional().describe(
    "Only this tenant's runs. An operator who has a tenant always gets that one.",
  ),
});

const DEPTH = {
  pending: z.int().describe("The runs that wait for a worker."),
  running: z.int(),
  waiting: z.int(),
  oldest_pending_ms: z.int().describe("The longest that a run has been pending, or 0."),
};

export const QueueStats = z.object({
  ...DEPTH,
  workers: z.array(z.object({
    id: z.string(),
    host: z.string().nullable(),
    pid: z.int(),
    concurrency: z.int(),
    started_at: z.string(),
  })).describe("The live workers, which serve all tenants."),
  tenants: z.array(z.object({ tenant: z.string().nullable(), ...DEPTH }))
    .describe("Those that have unfinished runs, with the most pending first. Null stands for no tenant."),
  providers: z.array(z.object({ provider: z.string(), waiting: z.int() }))
    .describe("Those whose outages runs are waiting out."),
}).meta({ id: "QueueStats" });

/** It has no `limit`, with which a request that is sent again would take more runs. */
export const RunSelection = z.strictObject({
  status: Status.nullish(),
  name: Id.nullish().describe("Only the runs of this agent or workflow."),
  user_id: Id.nullish().describe("Only the runs of this user."),
  labels: Labels.nullish().describe("Only the runs that have all of these labels."),
  since: Time.nullish().describe("Only the runs made at or after this time."),
  until: Time.nullish().describe("Only the runs made before this time."),
  code: Id.nullish().describe("Only the runs whose error has this code."),
  after: Id.nullish().describe("Only the runs older than the one with this id."),
  dry_run: z.boolean().nullish().describe("Changes nothing, and only lists them."),
}).refine(
  ({ status, name, user_id, labels, since, until, code }) =>
    Boolean(status ?? name ?? user_id ?? since ?? until ?? code ?? Object.keys(labels ?? {}).length),
  "Must have at least one of status, name, user_id, labels, since, until and code",
).meta({ id: "RunSelection", example: { status: "failed", dry_run: true } });

export const SelectedRuns = z.object({
  run_ids: Names.describe("Newest first."),
  skipped: z.array(z.object({ run_id: z.string(), reason: z.string() })).optional()
    .describe("The runs that matched and were left as they are, where there are any."),
}).meta({ id: "SelectedRuns" });
