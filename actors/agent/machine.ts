import { type AnyStateMachine, assign, enqueueActions, setup } from "xstate";
import type { AgentDefinition } from "../../core/team/definition.ts";
import type { TroupeError } from "../../core/data/errors.ts";
import type { Completed, Recorded } from "../../core/engine/entries.ts";
import { failed, type Frame } from "../../core/engine/step.ts";
import type { State } from "../../core/data/state.ts";
import type { Compile } from "../compile.ts";
import { adapt, adapterOf } from "./adapter.ts";
import { prepare } from "./prepare.ts";
import type { CallResult } from "./call_result.ts";
import { compact, type Cut, summarise } from "./compaction.ts";
import { longCall } from "./long_call.ts";
import type { Replied } from "./model_call.ts";
import { depthOf, propose, score } from "./planning.ts";
import * as progress from "./progress.ts";
import { think } from "./think.ts";
import { attempt, isResult } from "./tool_attempt.ts";

type Events =
  | { type: "call.waiting" }
  | { type: "call.answered" }
  | { type: `xstate.done.actor.${string}`; actorId: string; output: CallResult }
  | { type: `xstate.error.actor.${string}`; error: TroupeError };

const agentSetup = setup({
  types: {} as { input: Frame; context: progress.Progress; events: Events; output: State },
  actors: { prepare, adapt, propose, score, think, summarise, attempt, longCall },
  guards: {
    finished: ({ context }) => context.finished,
    outOfIterations: ({ context }) => progress.isOutOfIterations(context),
    outOfSteps: ({ context }) => context.scope.inherited.steps.empty,
    hasAdapter: ({ context }) => adapterOf(context.agent, context.scope.run.team) !== undefined,
    mustPlan: ({ context }) => context.level < depthOf(context),
    lastCall: ({ context }) => context.results.length + 1 === context.reply!.data.toolCalls.length,
    onlyWaits: ({ context }) =>
      context.results.length + context.waits === context.reply!.data.toolCalls.length,
  },
  actions: {
    takeStep: ({ context }) => context.scope.inherited.steps.take(),
    startCalls: enqueueActions(({ context, enqueue }) => {
      for (const input of progress.callsOf(context)) {
        enqueue.spawnChild("attempt", { id: `call${input.position}`, input });
      }
    }),
  },
});

/** The agent: ask the model, run its calls, and go round until it answers. */
export function agentMachine(agent: AgentDefinition, compile: Compile): AnyStateMachine {
  return agentSetup.createMachine({
    id: agent.name,
    context: ({ input }) => progress.begin({ ...input, agent, compile }),
    initial: "preparing",
    states: {
      preparing: {
        invoke: {
          src: "prepare",
          input: ({ context }) => context,
          onDone: { target: "ready", actions: assign({ prepared: ({ event }) => event.output }) },
        },
      },

      ready: {
        always: [
          { guard: "finished", target: "done" },
          {
            guard: "outOfIterations",
            target: "done",
            actions: assign(({ context }) => progress.outOfIterations(context)),
          },
          {
            guard: "outOfSteps",
            target: "failed",
            actions: assign({
              state: ({ context: { state, scope } }) =>
                failed(state, scope.inherited.steps.exhausted(), scope),
            }),
          },
          { guard: "hasAdapter", target: "adapting", actions: "takeStep" },
          { guard: "mustPlan", target: "proposing", actions: "takeStep" },
          { target: "thinking", actions: "takeStep" },
        ],
      },

      thinking: {
        invoke: {
          src: "think",
          input: ({ context }) => context,
          onDone: [
            {
              guard: ({ event }) => event.output.type === "effect.completed",
              target: "compacting",
              actions: assign({
                cuts: ({ context, event }) => [...context.cuts, (event.output as Completed<Cut>).data.result],
              }),
            },
            {
              guard: ({ context, event }) =>
                (event.output as Replied).data.toolCalls.length > 0 && !context.scope.run.input.oneReply,
              target: "acting",
              actions: [
                assign(({ context, event }) =>
                  progress.withReply(context, event.output as Recorded<Replied>)
                ),
                "startCalls",
              ],
            },
            {
              target: "ready",
              actions: assign(({ context, event }) =>
                progress.withReply(context, event.output as Recorded<Replied>)
              ),
            },
          ],
        },
      },

      // The calls are children of the machine and not of a state, so they live on between these two.
      acting: { always: { guard: "onlyWaits", target: "waiting" } },
      waiting: {
        on: {
          "call.answered": {
            target: "acting",
            actions: assign({ waits: ({ context }) => context.waits - 1 }),
          },
        },
      },

      compacting: {
        always: {
          guard: ({ context }) => context.cuts.at(-1)!.keptFrom === context.state.compaction.keptFrom,
          target: "thinking",
          actions: assign({ state: ({ context }) => compact(context, context.cuts.at(-1)!) }),
        },
        invoke: {
          src: "summarise",
          input: ({ context }) => ({ ...context, cut: context.cuts.at(-1)! }),
          onDone: {
            target: "thinking",
            actions: assign(({ context, event }) => ({
              state: compact(context, context.cuts.at(-1)!, event.output.data.text),
              summarised: true,
            })),
          },
          // A summary that fails loses nothing: the turns stay, and the model is asked all the same.
          onError: {
            target: "thinking",
            actions: assign(({ context }) => ({
              state: compact(context, context.cuts.at(-1)!),
              summarised: true,
            })),
          },
        },
      },

      proposing: {
        invoke: {
          src: "propose",
          input: ({ context }) => context,
          onDone: { target: "scoring", actions: assign({ branches: ({ event }) => event.output }) },
        },
      },
      scoring: {
        invoke: {
          src: "score",
          input: ({ context }) => context,
          onDone: {
            target: "planned",
            actions: assign(({ context, event }) => ({ plan: event.output, level: context.level + 1 })),
          },
        },
      },
      planned: { always: [{ guard: "mustPlan", target: "proposing" }, { target: "thinking" }] },

      adapting: {
        invoke: {
          src: "adapt",
          input: ({ context }) => context,
          onDone: {
            target: "done",
            actions: assign(({ context, event }) => progress.withAdapted(context, event.output)),
          },
        },
      },

      done: { type: "final" },
      failed: { type: "final" },
    },
    on: {
      "call.waiting": { actions: assign({ waits: ({ context }) => context.waits + 1 }) },
      "call.answered": { actions: assign({ waits: ({ context }) => context.waits - 1 }) },
      "xstate.done.actor.*": [
        {
          guard: ({ event }) => !isResult(event.output),
          actions: enqueueActions(({ event, enqueue }) =>
            enqueue.spawnChild("longCall", { id: event.actorId, input: event.output })
          ),
        },
        {
          guard: "lastCall",
          target: ".ready",
          actions: assign(({ context, event }) => progress.withResults(context, event.output)),
        },
        { actions: assign({ results: ({ context, event }) => [...context.results, event.output] }) },
      ],
      "xstate.error.actor.*": {
        target: ".failed",
        actions: assign({ state: ({ context, event }) => failed(context.state, event.error, context.scope) }),
      },
    },
    output: ({ context }) => context.state,
  });
}
