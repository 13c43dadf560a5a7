import { type AnyStateMachine, assign, enqueueActions, sendParent, setup } from "xstate";
import type { TroupeError } from "../../core/data/errors.ts";
import { startOver, type StepInput } from "../../core/engine/step.ts";
import { type CallResult, returned, stopped } from "./call_result.ts";
import { askPerson, type Attempt, attempt, isResult } from "./tool_attempt.ts";

interface Context extends Attempt {
  readonly result?: CallResult;
}

/** A call that one attempt does not settle: it waits for a person, or hands off. It is a child of its agent. */
export const longCall: AnyStateMachine = setup({
  types: {} as { input: Attempt; context: Context; output: CallResult },
  actors: { attempt, askPerson },
}).createMachine({
  id: "call",
  context: ({ input }) => input,
  initial: "attempted",
  states: {
    attempted: {
      always: [
        { guard: ({ context }) => context.result !== undefined, target: "done" },
        { guard: ({ context }) => context.handoff !== undefined, target: "delegating" },
        { target: "waiting" },
      ],
    },
    waiting: {
      entry: sendParent({ type: "call.waiting" }),
      invoke: {
        src: "askPerson",
        input: ({ context }) => context,
        onDone: {
          target: "running",
          actions: [
            assign({ answer: ({ event }) => event.output.data }),
            sendParent({ type: "call.answered" }),
          ],
        },
        onError: {
          target: "done",
          actions: assign({ result: ({ context, event }) => stopped(event.error as TroupeError, context) }),
        },
      },
    },
    running: {
      invoke: {
        src: "attempt",
        input: ({ context }) => context,
        onDone: {
          target: "attempted",
          actions: assign(({ event: { output } }) => isResult(output) ? { result: output } : output),
        },
      },
    },
    delegating: {
      entry: enqueueActions(({ context, enqueue }) => {
        const { to } = context.offers.get(context.call.name)?.handoff ?? {};
        const callee = context.compile(to ? { definition: to } : context.handoff!.data.to);
        enqueue.spawnChild(callee as never, { id: "callee", input: calleeInput(context) } as never);
      }),
      on: {
        "xstate.done.actor.callee": {
          target: "done",
          actions: assign({
            result: ({ context, event }) => returned(context, context.handoff!, event.output),
          }),
        },
      },
    },
    done: { type: "final" },
  },
  output: ({ context }) => context.result!,
});

function calleeInput({ state, scope, handoff }: Context): StepInput {
  return {
    state: startOver(state, scope.next("query"), handoff!.data.query, handoff!.time),
    scope,
    inherits: { depth: scope.inherited.depth + 1, tools: [], peers: [] },
  };
}
