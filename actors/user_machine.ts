import { type AnyEventObject, type AnyStateMachine, assign, fromCallback, setup } from "xstate";
import type { MachineDefinition } from "../core/team/definition.ts";
import type { TroupeError } from "../core/data/errors.ts";
import type { Scope } from "../core/engine/scope.ts";
import { failed, type Frame } from "../core/engine/step.ts";
import { State } from "../core/data/state.ts";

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
