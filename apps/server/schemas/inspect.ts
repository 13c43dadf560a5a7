import { z } from "zod";
import { AnyObject, Names } from "./common.ts";
import { Status, StepInputs, Usage } from "./replies.ts";

export const StepOutputs = z.object({
  content: z.string().optional().describe("Its answer, where it gave one."),
  variables: AnyObject.describe("Those that it set."),
  patched: Names.describe("The variables of which it changed a part."),
}).meta({ id: "StepOutputs" });

export const RunMessage = z.object({ content: z.union([z.string(), z.array(AnyObject)]) })
  .meta({ id: "RunMessage" });

export const RunDetail = z.object({
  charges: z.array(z.object({
    seq: z.int(),
    key: z.string(),
    usage: Usage,
    request: z.string().optional().describe("For a reply: a digest of what was asked."),
  })).describe("The model calls that it has paid for, with those that broke off."),
  in_doubt: Names.describe("The keys of the calls and steps that may have taken effect."),
  children: z.array(z.object({ run_id: z.string(), key: z.string(), name: z.string(), status: Status })),
}).meta({ id: "RunDetail" });

export const WaitContext = z.object({
  step: StepInputs.optional(),
  untrusted: z.array(z.object({ source: z.string(), arguments: AnyObject.optional(), text: z.string() })),
}).meta({ id: "WaitContext" });

export const ForkPoint = z.object({
  at: z.int().describe("What to give `POST /runs/{id}/fork`."),
  may_repeat: Names.describe("The tools and steps that the fork asks about before it runs them again."),
}).meta({ id: "ForkPoint" });
