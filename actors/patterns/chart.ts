import {
  type AnyStateMachine,
  assign,
  createMachine,
  type StateNodeConfig,
  type UnknownMachineConfig,
} from "xstate";
import { END } from "../../core/team/defaults.ts";
import type { Step } from "../../core/team/definition.ts";
import type { Frame, StepLogic } from "../../core/engine/step.ts";
import type { State } from "../../core/data/state.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { Compile } from "../compile.ts";

// deno-lint-ignore no-explicit-any -- these states are made at run time, so each callback types its own argument
export type StateConfig = StateNodeConfig<any, any, any, any, any, any, any, any, any, any>;

/** The argument of an action or a guard that follows a child's end. */
export interface Ended<Output = State, Context = Frame> {
  readonly context: Context;
  readonly event: { readonly output: Output };
}

/** The parts of a workflow's machine that its pattern decides. */
export interface Chart {
  readonly initial: string;
  readonly states: Record<string, StateConfig>;
  /** The steps, under the names that the states invoke them by, and `.provide()` replaces them by. */
  readonly actors: Record<string, StepLogic>;
  /** What the context holds at first, beside the frame. */
  readonly context?: object;
}

export const keepState = assign({ state: ({ event }) => event.output }) as ReturnType<typeof assign>;

export function succeeded({ event }: Ended): boolean {
  return event.output.error === null;
}

export function frameOf({ context: { state, scope } }: { context: Frame }): Frame {
  return { state, scope };
}

/** A state that runs a step, and goes to `target` where that succeeds. */
export function runThen(src: string, target: string): StateConfig {
  return {
    invoke: {
      src,
      // One id for all, as objects with a key for each step cost V8 more than the steps do.
      id: "step",
      input: frameOf,
      onDone: { guard: succeeded, target, reenter: true, actions: keepState },
    },
  };
}

/** Compiles steps under their names. A step that is listed again gets a number. */
export function compileEach(steps: readonly Step[], compile: Compile): [string, StepLogic][] {
  const counts = new Map<string, number>();
  return steps.map((step) => {
    const name = nameOf(step);
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return [count === 1 ? name : `${name}:${count}`, compile(step)];
  });
}

/** States that run the steps one after another, and then go to `last`. */
export function chain(steps: readonly Step[], compile: Compile, last: string): Chart {
  const named = compileEach(steps, compile);
  const states = named.map(([name], index) => [name, runThen(name, named[index + 1]?.[0] ?? last)]);
  return {
    initial: named[0]?.[0] ?? last,
    states: Object.fromEntries(states),
    actors: Object.fromEntries(named),
  };
}

/** The machine around a chart. Where no state takes a step's end, the step has failed, and so does the workflow. */
export function workflowMachine(name: string, { initial, states, actors, context }: Chart): AnyStateMachine {
  return createMachine({
    id: name,
    context: ({ input }) => ({ ...input as Frame, ...context }),
    initial,
    states: { ...states, [END]: { type: "final" } },
    on: { "xstate.done.actor.*": { target: `.${END}`, actions: keepState } },
    output: ({ context }: { context: Frame }) => context.state,
  } as UnknownMachineConfig, { actors });
}
