import type { AnyActorRef } from "xstate";
import { createChild, stopActor } from "../../actors/xstate/internals.ts";
import { type StepLogic, within } from "../../actors/xstate/step_logic.ts";
import { blame } from "../../core/data/errors.ts";
import { contentOf } from "../../core/data/message.ts";
import { State } from "../../core/data/state.ts";
import { startOver } from "../../core/engine/initial_state.ts";
import type { Scope } from "../../core/engine/scope.ts";
import type { RunnableInput } from "../api/runnable.ts";
import type { ActorBridge, RunDriver } from "./driver.ts";

/** A runnable that a user's machine invokes inside a run is one more step of that run. */
export function nested(logic: StepLogic, scope: Scope, input: RunnableInput): RunDriver {
  let child: AnyActorRef | undefined;
  return {
    runId: scope.run.id,
    start({ actor, moved, ended }: ActorBridge): void {
      child = createChild(actor, logic, { input: within(scope, stateOf(input, scope)) });
      child.subscribe({
        next: ({ value }) => value && moved(value),
        complete(): void {
          const { output } = child!.getSnapshot();
          if (output) ended(output.error ?? output);
        },
        error: (error) => ended(blame(`The step "${scope.path.join(" > ")}"`, error)),
      });
      child.start();
    },
    // Its waits are the run's, and are answered there.
    answer(): void {},
    stop: () => child && stopActor(child),
    bookmark: () => ({ seq: 0 }),
  };
}

function stateOf(input: RunnableInput, scope: Scope): State {
  if (input instanceof State) return input;
  const { message = "", attachments, variables = {} } = input;
  const content = contentOf({ message, attachments });
  return startOver(scope.visit!.state, scope.next("message"), content).setVariables(variables);
}
