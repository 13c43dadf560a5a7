import type { Pattern } from "../../core/contracts/pattern.ts";
import type { CodeDefinition } from "../../core/team/definition.ts";
import type { OwnBuilder } from "../patterns/workflow.ts";
import { codeLogic } from "./logic.ts";

export const code: Pattern<CodeDefinition> = {
  name: "code",
  description: "An async function, which only a plugin or a program can give.",
  schema: (keys) => ({
    uses: keys.steps("All that it may run: tools, steps, agents and workflows.").optional(),
    run: keys.step("The function."),
  }),
  links: ({ uses = [] }) => uses.map((step, index) => ({ step, path: ["uses", index] })),
  // It may run each of them any number of times, so only `max_steps` bounds it.
  bound: () => Infinity,
  chart: ({ uses = [] }) => ({
    edges: [],
    note: uses.length ? "in the order that its code decides" : "code",
  }),
  check({ run }, checker): void {
    if (typeof run !== "function") {
      checker.error(["run"], "Expected an async function. Declare it in a plugin, with workflow().");
    }
  },
  machine: (workflow, build) => ({
    initial: "running",
    states: { running: (build as OwnBuilder).invoke((steps) => codeLogic(workflow, steps)) },
  }),
};
