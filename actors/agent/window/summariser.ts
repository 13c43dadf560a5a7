import { type AnyStateMachine, assign, setup } from "xstate";
import type { State } from "../../../core/data/state.ts";
import { DEFAULTS } from "../../../core/team/defaults.ts";
import type { AgentDefinition } from "../../../core/team/definition.ts";
import type { StepInput } from "../../xstate/step_logic.ts";
import type { AgentContext } from "../context.ts";
import { summariseOrFail } from "./compaction.ts";
import { planCut } from "./cuts.ts";

const ALL_THAT_CAN_GO = {
  limit: DEFAULTS.context.maxTokens,
  keepTurns: 1,
  tooManyTurns: true,
  refused: false,
  maySummarise: true,
};

/** Summarises all of a conversation but its latest turn, with the agent's model, and says nothing. */
export function summariserMachine(agent: AgentDefinition): AnyStateMachine {
  return setup({
    types: {} as { input: StepInput; context: Pick<AgentContext, "state" | "cuts">; output: State },
    actors: { summariseOrFail },
    guards: { hasOlderTurns: ({ context }) => Boolean(context.cuts[0]?.keptFrom) },
  }).createMachine({
    id: agent.name,
    context({ input: { state } }) {
      const cut = planCut(state, ALL_THAT_CAN_GO);
      return { state, cuts: cut ? [cut] : [] };
    },
    initial: "ready",
    states: {
      ready: { always: [{ guard: "hasOlderTurns", target: "compacting" }, "done"] },
      compacting: {
        invoke: {
          src: "summariseOrFail",
          input: ({ context }) => context,
          onDone: { target: "done", actions: assign(({ event }) => event.output.changes) },
        },
      },
      done: { type: "final" },
    },
    output: ({ context }) => context.state,
  });
}
