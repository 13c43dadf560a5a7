import { z } from "zod";
import { RANGES } from "../ranges.ts";
import { name, number, text, texts } from "./values.ts";

const common = {
  name: name("Unique among agents and workflows."),
  description: text("Shown in listings, and to agents that may call it.").optional(),
  tools: texts("Tools that all its agents get.").optional(),
};

const steps = texts("Names of agents, workflows or plugins' functions.");

const edge = z.object({
  from: text("The node that has just run."),
  to: text("The next node, or __END__."),
  when: text("A CEL condition. Without it, the edge is always taken.").optional(),
});

const dagStep = z.object({
  name: name("Its name among the steps."),
  run: text("An agent, a workflow or a function. Default: whatever has the step's name.").optional(),
  needs: texts("The steps that must complete first.").optional(),
  input: text("Its message, as a template. Default: the run's, and the needed steps' answers.").optional(),
  tools: texts("Tools that this step's agents get.").optional(),
});

export const workflow = z.discriminatedUnion("type", [
  z.object({ ...common, type: z.literal("sequential").describe("One step after another."), steps }),
  z.object({
    ...common,
    type: z.literal("parallel").describe("Every step at once."),
    steps,
    order: z.enum(["timestamp", "declared"]).describe("How messages merge. Default: timestamp.").optional(),
  }),
  z.object({
    ...common,
    type: z.literal("loop").describe("The steps, again and again."),
    steps,
    until: text("A CEL condition, tested after each pass.").optional(),
    max_iterations: number(RANGES.iterations, "Passes. Default: 10.").optional(),
  }),
  z.object({
    ...common,
    type: z.literal("graph").describe("Nodes, and conditions that lead from one to the next."),
    entry: text("The first node."),
    edges: z.array(edge).describe("After a node, the first of its edges that holds is taken.").optional(),
  }),
  z.object({
    ...common,
    type: z.literal("dag").describe("Steps that start as soon as those they need are done."),
    steps: z.array(dagStep).describe("The steps, in any order."),
  }),
  z.object({
    ...common,
    type: z.literal("swarm").describe("Agents that pass one conversation among themselves."),
    entry: text("Who holds a new conversation. Default: the first member.").optional(),
    steps: texts("The members, which are agents."),
  }),
  z.object({
    ...common,
    type: z.literal("map").describe("One step for each element of a list."),
    over: text("A CEL expression that gives the list."),
    run: text("The step. It gets each element as its message, and as vars.item."),
    concurrency: number(RANGES.count, "Elements at once. Default: 8.").optional(),
    max_items: number(RANGES.count, "A longer list fails before any element starts. Default: 1000.")
      .optional(),
    output_key: text("The variable that receives the results, in order.").optional(),
  }),
]);

export type WorkflowEntry = z.infer<typeof workflow>;
