import { z } from "zod";
import { AnyObject } from "./common.ts";
import { Status } from "./replies.ts";

export const UsageReport = z.object({
  rows: z.array(z.object({
    key: z.string().nullable().describe("Null stands for the runs that have no user, or lack the label."),
    tenant: z.string().optional().describe("In the row of a user: their tenant."),
    model_calls: z.int(),
    input_tokens: z.int(),
    output_tokens: z.int(),
    cost_usd: z.number().nullable().describe("Null where a price is unknown."),
    known_cost_usd: z.number().optional().describe("Where the cost is null: that of the calls with a price."),
  })),
}).meta({ id: "UsageReport" });

export const BudgetList = z.object({
  budgets: z.array(z.object({
    name: z.string(),
    per: z.string().optional().describe("`user` or `labels.KEY`."),
    period: z.enum(["day", "month"]).optional(),
    cost_usd: z.number().optional().describe("The limit of each account, where it counts dollars."),
    tokens: z.number().optional().describe("The limit of each account, where it counts tokens."),
    accounts: z.array(z.object({
      key: z.string().nullable().describe("The user or the label's value. Null is the shared account."),
      tenant: z.string().optional().describe("In the account of a user: their tenant."),
      spent: z.number().nullable().describe("In the limit's unit. Null where a price is unknown."),
      known_spent: z.number().optional().describe("Where that is null: the cost of the calls with a price."),
    })).describe("Those that have had a model call in this period."),
  })),
}).meta({ id: "BudgetList" });

export const ScheduleList = z.object({
  schedules: z.array(z.object({
    name: z.string(),
    cron: z.string(),
    timezone: z.string().optional(),
    run: z.string().describe("The agent or workflow."),
    message: z.string().optional(),
    variables: AnyObject.optional(),
    next: z.string().nullable().describe("When it fires next. Null where it never does."),
    last_run: z.object({ run_id: z.string(), status: Status, created_at: z.string() }).optional(),
    skipping: z.literal(true).optional().describe("Its last run is unfinished, so its times are skipped."),
  })),
}).meta({ id: "ScheduleList" });
