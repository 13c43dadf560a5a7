import { z } from "zod";
import { AnyObject, Names } from "./common.ts";

const InputSchema = AnyObject.optional().describe("JSON Schema that a run's variables must fit.");
const OutputSchema = AnyObject.optional().describe("JSON Schema of the output of a run that completes.");

const SUMMARY = {
  name: z.string(),
  description: z.string(),
  provider: z.string().nullable(),
  model_name: z.string().nullable(),
};

export const AgentSummary = z.object(SUMMARY).meta({ id: "AgentSummary" });

export const Agent = z.object({
  ...SUMMARY,
  system_prompt: z.string(),
  tools: Names,
  can_call: Names,
  can_spawn: Names.optional(),
  max_iterations: z.int(),
  input_schema: InputSchema,
  output_schema: OutputSchema,
}).meta({ id: "Agent" });

export const Workflow = z.object({
  name: z.string(),
  type: z.string(),
  description: z.string(),
  steps: Names,
  tools: Names.optional().describe("For operators: the tools that a function uses."),
  input_schema: InputSchema,
  output_schema: OutputSchema,
})
  .meta({ id: "Workflow" });

export const Chart = z.object({
  nodes: z.array(z.object({
    id: z.string(),
    name: z.string(),
    type: z.string(),
    path: Names.describe("The path of its events."),
    parent: z.string().optional(),
    note: z.string().optional(),
    collapsed: z.boolean().optional(),
  })),
  edges: z.array(z.object({
    from: z.string(),
    to: z.string(),
    type: z.enum(["next", "handoff", "transfer"]),
    label: z.string().optional(),
  })),
}).meta({ id: "Chart" });
