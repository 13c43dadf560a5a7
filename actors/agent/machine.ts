import { type AnyStateMachine, assign, setup, spawnChild } from "xstate";
import type { TroupeError } from "../../core/data/errors.ts";
import { failed, type State } from "../../core/data/state.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import type { StepInput } from "../xstate/step_logic.ts";
import { runAdapter } from "./adapter.ts";
import { runCalls } from "./calls/calls.ts";
import {
  afterCalls,
  type AgentContext,
  initialContext,
  isOutOfIterations,
  stoppedShort,
  type Update,
} from "./context.ts";
import { proposePlans, scorePlans } from "./planning.ts";
import { prepare } from "./prepare.ts";
import { think } from "./think.ts";
import { summarise } from "./window/compaction.ts";

/** XState's event for the end of the child `calls`. */
const CALLS_FINISHED = "xstate.done.actor.calls";

type AgentEvent =
  | { type: "calls.waiting" | "calls.resumed" }
  | { type: typeof CALLS_FINISHED; output: State }
  | { type: "xstate.error.actor.calls"; error: TroupeError };

const agentSetup = setup({
  types: {} as { input: StepInput; context: AgentContext; events: AgentEvent; output: State },
  // Each of these asks for effects. It hears of an outcome only once the journal has it.
  actors: { prepare, think, runCalls, summarise, proposePlans, scorePlans, runAdapter },
  guards: {
    runMustStop: ({ context }) => context.state.error !== null,
    hasAnswered: ({ context }) => context.finished,
    mayStopShort: ({ context }) => context.rules.allowIncomplete && isOutOfIterations(context),
    hasAdapter: ({ context }) => context.rules.adapted,
    mustPlan: ({ context }) => context.level < context.rules.planDepth,
    historyTooLong: ({ event }) => updateIn(event).next === "summarise",
    mustRebuildRequest: ({ event }) => updateIn(event).next === "askAgain",
    replyCallsTools: ({ event }) => updateIn(event).next === "runCalls",
  },
  actions: {
    update: assign(({ event }) => updateIn(event).changes),
    addResults: assign(({ context, event }) => afterCalls(context, (event as { output: State }).output)),
    stopShort: assign(({ context }) => stoppedShort(context)),
    keepError: assign({
      state: ({ context, event }) =>
        failed(context.state, (event as { error: unknown }).error, { path: [context.rules.name] }),
    }),
  },
});

const input = ({ context }: { context: AgentContext }): AgentContext => context;
const onError = { target: "failed", actions: "keepError" } as const;
const whenCallsEnd = {
  [CALLS_FINISHED]: { target: "ready", actions: "addResults" },
  "xstate.error.actor.calls": onError,
} as const;

/** The agent: ask the model, run its calls, and go round until it answers. */
export function agentMachine(agent: AgentDefinition): AnyStateMachine {
  return agentSetup.createMachine({
    id: agent.name,
    context: ({ input }) => initialContext(agent, input.state),
    initial: "preparing",
    states: {
      /** Reads what the prompt needs from outside: memories, skills, and the tools of MCP servers. */
      preparing: {
        invoke: { src: "prepare", input, onDone: { target: "ready", actions: "update" }, onError },
      },

      ready: {
        always: [
          { guard: "runMustStop", target: "failed" },
          { guard: "hasAnswered", target: "done" },
          { guard: "mayStopShort", target: "done", actions: "stopShort" },
          { guard: "hasAdapter", target: "adapting" },
          { guard: "mustPlan", target: "proposing" },
          { target: "thinking" },
        ],
      },

      /** Asks the model, unless its request must change first: for a new message, a new tool or a shorter history. */
      thinking: {
        invoke: {
          src: "think",
          input,
          onDone: [
            {
              guard: "replyCallsTools",
              target: "acting",
              actions: ["update", spawnChild("runCalls", { id: "calls", input })],
            },
            { guard: "historyTooLong", target: "compacting", actions: "update" },
            { guard: "mustRebuildRequest", target: "thinking", reenter: true, actions: "update" },
            { target: "ready", actions: "update" },
          ],
          onError,
        },
      },

      /** The reply's calls pass gate.ts and run at the same time. A failure or a denial is a result for the model to read. */
      acting: { on: { "calls.waiting": "waiting", ...whenCallsEnd } },

      /** Every call that is left waits for a person. The calls are the machine's child, so they live on through both. */
      waiting: { on: { "calls.resumed": "acting", ...whenCallsEnd } },

      /** Where a summary fails, the model is asked all the same, with as many turns as fit. */
      compacting: {
        invoke: { src: "summarise", input, onDone: { target: "thinking", actions: "update" }, onError },
      },

      proposing: {
        invoke: { src: "proposePlans", input, onDone: { target: "scoring", actions: "update" }, onError },
      },
      scoring: {
        invoke: { src: "scorePlans", input, onDone: { target: "ready", actions: "update" }, onError },
      },

      /** Another framework runs the whole loop. */
      adapting: {
        invoke: { src: "runAdapter", input, onDone: { target: "done", actions: "update" }, onError },
      },

      done: { type: "final" },
      failed: { type: "final" },
    },
    output: ({ context }) => context.state,
  });
}

function updateIn(event: object): Update {
  return (event as { output: Update }).output;
}
