import { type AnyStateMachine, assign, setup } from "xstate";
import { DEFAULTS } from "../../core/team/defaults.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import type { Frame } from "../../core/engine/step.ts";
import type { State } from "../../core/data/state.ts";
import type { AgentFrame } from "./prepare.ts";
import { compact, type Cut, planCut, summarise } from "./compaction.ts";

const ALL_THAT_CAN_GO = { limit: DEFAULTS.context.maxTokens, refused: false, maySummarise: true };

/** Summarises all of a conversation but its latest turn, with the agent's model, and says nothing. */
export function summariserMachine(agent: AgentDefinition): AnyStateMachine {
  return setup({
    types: {} as { input: Frame; context: AgentFrame & { cut?: Cut }; output: State },
    actors: { summarise },
  }).createMachine({
    id: agent.name,
    context: ({ input }) => ({
      ...input,
      agent,
      cut: planCut(input.state, { keepTurns: 1 }, ALL_THAT_CAN_GO),
    }),
    initial: "ready",
    states: {
      ready: {
        always: [{ guard: ({ context }) => Boolean(context.cut?.keptFrom), target: "compacting" }, "done"],
      },
      compacting: {
        invoke: {
          src: "summarise",
          input: ({ context }) => ({ ...context, cut: context.cut! }),
          onDone: {
            target: "done",
            actions: assign({
              state: ({ context, event }) => compact(context, context.cut!, event.output.data.text),
            }),
          },
        },
      },
      done: { type: "final" },
    },
    output: ({ context }) => context.state,
  });
}
