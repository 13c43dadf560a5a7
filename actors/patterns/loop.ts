import { type AnyStateMachine, assign } from "xstate";
import { DEFAULTS, END } from "../../core/team/defaults.ts";
import type { LoopDefinition } from "../../core/team/definition.ts";
import type { Frame } from "../../core/engine/step.ts";
import type { Compile } from "../compile.ts";
import { chain, type Ended, frameOf, type StateConfig, workflowMachine } from "./chart.ts";
import { condition, decide } from "./decide.ts";

interface Looping extends Frame {
  readonly passes: number;
}

const TEST = ":test";
const AGAIN = ":again";

export function loopMachine(definition: LoopDefinition, compile: Compile): AnyStateMachine {
  const { name, steps, until, maxIterations = DEFAULTS.loop.maxIterations } = definition;
  const pass = chain(steps, compile, until === undefined ? AGAIN : TEST);

  const test: StateConfig = until === undefined ? {} : {
    invoke: {
      src: decide(condition(until, `the until of "${name}"`), typeof until === "string"),
      input: frameOf,
      onDone: [{ guard: ({ event }: Ended<boolean>) => event.output, target: END }, { target: AGAIN }],
    },
  };

  const again: StateConfig = {
    entry: assign({ passes: ({ context }) => context.passes + 1 }),
    always: [
      { guard: ({ context }: { context: Looping }) => context.passes < maxIterations, target: pass.initial },
      {
        target: END,
        actions: until === undefined
          ? []
          : assign({ state: ({ context }) => context.state.with({ stopReason: "max_iterations" }) }),
      },
    ],
  };

  return workflowMachine(name, {
    ...pass,
    states: { ...pass.states, [TEST]: test, [AGAIN]: again },
    context: { passes: 0 },
  });
}
