import { type AnyActorRef, createActor } from "xstate";
import { blame } from "../../core/data/errors.ts";
import { partsOf } from "../../core/data/message.ts";
import { type Frame, startOver, type StepLogic } from "../../core/engine/step.ts";
import { State } from "../../core/data/state.ts";
import type { Carrier, Reporter } from "./carrier.ts";
import type { RunnableInput } from "./types.ts";

/** A runnable that a user's machine invokes inside a run is one more step of that run. */
export function nested(logic: StepLogic, frame: Frame, input: RunnableInput): Carrier {
  const { scope } = frame;
  let stop: (() => void) | undefined;
  return {
    runId: scope.run.id,
    start({ actor, moved, ended, stopChild }: Reporter): void {
      const child: AnyActorRef = createActor(logic, {
        input: { state: stateOf(input, frame), scope },
        parent: actor,
      });
      stop = () => stopChild(child);
      child.subscribe({
        next: ({ value }) => value && moved(value),
        complete(): void {
          const { output } = child.getSnapshot();
          if (output) ended(output.error ?? output);
        },
        error: (error) => ended(blame(`The step "${scope.path.join(" > ")}"`, error)),
      });
      child.start();
    },
    // Its waits are the run's, and are answered there.
    answer(): void {},
    stop: () => stop?.(),
    bookmark: () => ({ seq: 0 }),
  };
}

function stateOf(input: RunnableInput, { state, scope }: Frame): State {
  if (input instanceof State) return input;
  const { message = "", attachments = [], variables = {} } = input;
  const content = attachments.length ? [...partsOf(message), ...attachments] : message;
  return startOver(state, scope.next("message"), content).setVariables(variables);
}
