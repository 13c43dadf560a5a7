import type { Pattern } from "../../core/contracts/pattern.ts";
import { END } from "../../core/team/defaults.ts";
import type { SequentialDefinition } from "../../core/team/definition.ts";
import { chain, chainEdges, listed, needsAStep, STEPS, sum } from "./common.ts";

export const sequential: Pattern<SequentialDefinition> = {
  name: "sequential",
  description: "One step after another.",
  schema: (keys) => ({ steps: keys.steps(STEPS) }),
  links: ({ steps }) => listed(steps),
  bound: (_workflow, costs) => sum(costs),
  chart: ({ steps }) => ({ edges: chainEdges(steps) }),
  check: needsAStep,
  machine: (_workflow, build) => chain(build, END),
};
