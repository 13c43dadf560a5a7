import {
  type ActorLogic,
  type AnyEventObject,
  type AnyStateMachine,
  assign,
  fromCallback,
  setup,
  type Snapshot,
} from "xstate";
import type { MachineDefinition, StepContext } from "../core/definition.ts";
import { ConfigurationError, type TroupeError } from "../core/errors.ts";
import { toJson } from "../core/json.ts";
import { fromEffect } from "../core/run/effect.ts";
import { type Completed, completed, type Recorded } from "../core/run/facts.ts";
import type { Scope } from "../core/run/scope.ts";
import { failed, type Frame, frameAround } from "../core/run/step.ts";
import { State } from "../core/state.ts";
import { stepContext } from "./function.ts";

type Halted = { type: "run.halted"; error: TroupeError };

/** A user's machine might catch a halt's errors and carry on, so it is stopped instead of unwound. */
const watchForHalt = fromCallback<AnyEventObject, Scope>(({ input: { run }, sendBack }) => {
  const listener = (error: TroupeError): void => sendBack({ type: "run.halted", error } satisfies Halted);
  run.haltListeners.add(listener);
  return () => run.haltListeners.delete(listener);
});

/** Runs a user's logic as a step. Its input is the State, and its output the next State or the variables to set. */
export function userMachine({ name, logic }: MachineDefinition): AnyStateMachine {
  return setup({
    types: {} as { input: Frame; context: Frame; events: Halted; output: State },
    actors: { logic, watchForHalt },
  }).createMachine({
    id: name,
    context: ({ input }) => {
      // It may have no effect at all, and a cycle through it must still end.
      input.scope.inherited.steps.take();
      return input;
    },
    initial: "running",
    states: {
      running: {
        invoke: [{ src: "watchForHalt", input: ({ context }) => context.scope }, {
          src: "logic",
          input: ({ context }: { context: Frame }) => context.state,
          onDone: {
            target: "done",
            actions: assign({
              state: ({ context: { state }, event: { output } }) =>
                output instanceof State
                  ? output.with({ status: "running" })
                  : state.setVariables(output ?? {}),
            }),
          },
        }],
        on: {
          "run.halted": {
            target: "done",
            actions: assign({
              state: ({ context, event }) => failed(context.state, event.error, context.scope),
            }),
          },
        },
      },
      done: { type: "final" },
    },
    output: ({ context }) => context.state,
  });
}

/**
 * Actor logic for outside work in a machine that is a workflow's step. Use it in place of `fromPromise`: its result,
 * which must be JSON, is recorded, so a resumed run does not do the work again. Interrupted work is done again.
 */
export function effect<Input, Output>(
  name: string,
  perform: (input: Input, context: StepContext) => Output | Promise<Output>,
): ActorLogic<Snapshot<Output>, AnyEventObject, Input> {
  const logic = fromEffect((input: Input, self) => {
    const scope = frameAround(self)?.scope.next(name.replace(/[^\w-]/g, "_"));
    if (!scope) {
      throw new ConfigurationError(
        `The effect "${name}" is outside any run. Make its machine a step with troupe.machine().`,
      );
    }
    const what = `the result of the effect "${name}"`;
    return {
      scope,
      perform: async (live) =>
        completed({ value: toJson(await perform(input, stepContext(scope, live)), what) }),
    };
  }, ({ data }: Recorded<Completed<{ value: unknown }>>) => data.result.value as Output);
  return logic as ActorLogic<Snapshot<Output>, AnyEventObject, Input>;
}
