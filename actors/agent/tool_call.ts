import { type AnyStateMachine, assign, enqueueActions, sendParent, setup } from "xstate";
import type { ErrorCode, TroupeError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/json.ts";
import type { Content, Message } from "../../core/message.ts";
import { type Fact, failureOf, type Recorded } from "../../core/run/facts.ts";
import { startOver, type StepInput } from "../../core/run/step.ts";
import { changedVariables, type State } from "../../core/state.ts";
import type { Compile } from "../compile.ts";
import { askPerson, type Attempt, attempt, type Attempted } from "./tool_attempt.ts";
import { resultOf, type ToolOutcome } from "./tool_run.ts";

export interface CallInput extends Attempt {
  readonly compile: Compile;
  /** Its place among the reply's calls. */
  readonly position: number;
}

/** What a call leaves for its agent. There is always a message, so the conversation stays usable. */
export interface CallResult {
  readonly position: number;
  readonly message: Message;
  readonly variables?: JsonObject;
  /** The steps that a hand-off took. */
  readonly steps?: number;
  /** Set where the agent cannot go on. */
  readonly error?: TroupeError;
}

interface Context extends CallInput {
  readonly handoff?: Recorded<Fact<"handoff.started">>;
  readonly result?: CallResult;
}

/** The metadata key that marks a transfer's result, and holds the receiver's name. */
export const TRANSFER_KEY = "transfer_to";

/** What ends a callee and no caller can work around. Any other failure is the caller's model's to deal with. */
const ENDS_THE_RUN: readonly ErrorCode[] = [
  "cancelled",
  "timeout",
  "max_steps",
  "budget_exceeded",
  "config_invalid",
  "store_failed",
  "conflict",
  "worker_lost",
  "replay_divergence",
];

/** One tool call or hand-off, as a child of its agent. */
export const toolCall: AnyStateMachine = setup({
  types: {} as { input: CallInput; context: Context; output: CallResult },
  actors: { attempt, askPerson },
}).createMachine({
  id: "toolCall",
  context: ({ input }) => input,
  initial: "running",
  states: {
    running: {
      invoke: {
        src: "attempt",
        input: ({ context }) => context,
        onDone: [
          {
            guard: ({ event }) => event.output.type === "approval.requested",
            target: "waiting",
            actions: assign(({ event }) => ({
              wait: event.output.data as Context["wait"],
              answer: undefined,
            })),
          },
          {
            guard: ({ event: { output } }) => output.type === "handoff.started" && !output.data.transfer,
            target: "delegating",
            actions: assign({ handoff: ({ event }) => event.output as Context["handoff"] }),
          },
          {
            target: "done",
            actions: assign({ result: ({ context, event }) => settled(context, event.output) }),
          },
        ],
        onError: {
          target: "done",
          actions: assign({ result: ({ context, event }) => stopped(context, event.error) }),
        },
      },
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
          actions: assign({ result: ({ context, event }) => stopped(context, event.error) }),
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
          actions: assign({ result: ({ context, event }) => returned(context, event.output) }),
        },
      },
    },
    done: { type: "final" },
  },
  output: ({ context }) => context.result!,
});

function answer(
  { agent, call, scope, position }: Context,
  content: Content,
  timestamp: string,
  rest?: Partial<Message>,
): CallResult {
  const named = { agent: agent.name, toolCallId: call.id, toolName: call.name };
  return { position, message: scope.message({ role: "tool", content, timestamp, ...named, ...rest }) };
}

function settled(context: Context, outcome: Recorded<Attempted>): CallResult {
  if (outcome.type === "handoff.started") {
    const { from, to } = outcome.data;
    context.scope.note({ type: "handoff.completed", data: { from, to, content: "", error: null } });
    return answer(context, `${to} now has the conversation.`, outcome.time, {
      metadata: { [TRANSFER_KEY]: to },
    });
  }
  const { type, data } = outcome as ToolOutcome;
  const result = answer(
    context,
    resultOf(outcome as ToolOutcome),
    outcome.time,
    type === "tool.failed" ? { isError: true } : undefined,
  );
  return data.detail?.variables ? { ...result, variables: data.detail.variables } : result;
}

function stopped(context: Context, cause: unknown): CallResult {
  const { call, scope, state } = context;
  const error = cause as TroupeError;
  const told = scope.run.journal.tally.unfinished.has(scope.key)
    ? "The run was stopped during this call, so its outcome is unknown."
    : "The run was stopped before this call ran.";
  scope.note({
    type: "tool.failed",
    data: { tool: call.name, callId: call.id, error: failureOf(error), durationMs: 0 },
  });
  return { ...answer(context, `Error: ${told}`, state.updatedAt, { isError: true }), error };
}

function calleeInput({ state, scope, handoff }: Context): StepInput {
  return {
    state: startOver(state, scope.next("query"), handoff!.data.query, handoff!.time),
    scope,
    inherits: { depth: scope.inherited.depth + 1, tools: [], peers: [] },
  };
}

function returned(context: Context, callee: State): CallResult {
  const { from, to } = context.handoff!.data;
  const { content, error, updatedAt, stepCount } = callee;
  context.scope.note({
    type: "handoff.completed",
    data: { from, to, content, error: error && failureOf(error) },
  });
  const told = error
    ? `Error: ${to} failed. ${context.scope.run.team.secrets.redact(error.message)}`
    : content;
  return {
    ...answer(context, told, updatedAt, error ? { isError: true } : undefined),
    variables: changedVariables(context.state, callee),
    steps: stepCount,
    error: error && ENDS_THE_RUN.includes(error.code) ? error : undefined,
  };
}
