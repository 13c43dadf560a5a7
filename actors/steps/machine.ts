import type { AnyActorRef, AnyStateMachine } from "xstate";
import type { TroupeError } from "../../core/data/errors.ts";
import { failed, State } from "../../core/data/state.ts";
import type { MachineDefinition } from "../../core/team/definition.ts";
import { singleState } from "../patterns/workflow.ts";
import { hasUnrecordedWork } from "../xstate/actor_tree.ts";
import { scheduler } from "../xstate/scheduler.ts";
import type { StepInput } from "../xstate/step_logic.ts";
import { durableTimers } from "./timer.ts";

/** Runs a user's logic as a step. Its input is the State, and its output the next State or the variables to set. */
export function userMachine({ name, logic }: MachineDefinition): AnyStateMachine {
  return singleState(
    name,
    scheduler(({ state }: StepInput, children, scope) => {
      // It may have no effect at all, and a cycle through it must still end.
      scope.inherited.steps.take();
      let end = state;

      // It might catch a halt's errors and carry on, so it is stopped instead of unwound.
      const onHalt = (error: TroupeError): void =>
        children.inTurn(() => {
          end = failed(state, error, scope);
          children.stop();
        });
      scope.run.haltListeners.add(onHalt);
      children.onEnd(() => scope.run.haltListeners.delete(onHalt));

      const actor: AnyActorRef = children.spawn({
        id: name,
        logic,
        input: state,
        timers: durableTimers(scope, () => hasUnrecordedWork(actor)),
        onDone: (output) =>
          end = output instanceof State
            ? output.with({ status: "running" })
            : state.setVariables(output ?? {}),
      });
      return () => end;
    }),
  );
}
