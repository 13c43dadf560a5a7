import { assign } from "xstate";
import { RANGES } from "../../core/config/ranges.ts";
import type { Pattern, Statechart } from "../../core/contracts/pattern.ts";
import { DEFAULTS, END } from "../../core/team/defaults.ts";
import type { LoopDefinition } from "../../core/team/definition.ts";
import { chain, chainEdges, listed, needsAStep, STEPS, sum, wordsFor } from "./common.ts";
import { condition } from "./decide.ts";

const TEST = ":test";
const AGAIN = ":again";

export const loop: Pattern<LoopDefinition> = {
  name: "loop",
  description: "The steps, again and again.",
  schema: (keys) => ({
    steps: keys.steps(STEPS),
    until: keys.expression("A CEL condition, tested after each pass.").optional(),
    max_iterations: keys.number(RANGES.iterations, "Passes. Default: 10.").optional(),
  }),
  links: ({ steps }) => listed(steps),
  bound: (workflow, costs) => passesOf(workflow) * sum(costs),
  chart: ({ steps, until, ...rest }) => ({
    edges: [...chainEdges(steps), {
      from: steps.length - 1,
      to: 0,
      label: until ? `until ${wordsFor(until)}` : "again",
    }],
    note: `at most ${passesOf(rest)} passes`,
  }),
  check: needsAStep,

  machine(workflow, build): Statechart {
    const { name, until } = workflow;
    const pass = chain(build, until === undefined ? AGAIN : TEST);
    const test = until !== undefined && {
      [TEST]: build.decide(
        condition(until, `the until of "${name}"`),
        [{ when: (holds) => holds, target: END }, { target: AGAIN }],
        { pure: typeof until === "string" },
      ),
    };
    const stopShort = assign({
      state: ({ context }) => context.state.with({ stopReason: "max_iterations" }),
    });
    const again = {
      entry: assign({ passes: ({ context }) => context.passes + 1 }),
      always: [
        {
          guard: ({ context }: { context: { passes: number } }) => context.passes < passesOf(workflow),
          target: pass.initial,
        },
        { target: END, actions: until === undefined ? [] : stopShort },
      ],
    };
    return {
      initial: pass.initial,
      states: { ...pass.states, ...test, [AGAIN]: again },
      context: { passes: 0 },
    };
  },
};

function passesOf(
  { maxIterations = DEFAULTS.loop.maxIterations }: Pick<LoopDefinition, "maxIterations">,
): number {
  return maxIterations;
}
