import type { ErrorCode, TroupeError } from "../../core/data/errors.ts";
import type { JsonObject } from "../../core/util/json.ts";
import type { Content, Message } from "../../core/data/message.ts";
import { type EntryData, failureOf, type Recorded } from "../../core/engine/entries.ts";
import { changedVariables, type State } from "../../core/data/state.ts";
import { type CallFrame, resultOf, type ToolOutcome } from "./tool_run.ts";

export type Handoff = Recorded<EntryData<"handoff.started">>;

/** One of a reply's calls. */
export interface Call extends CallFrame {
  /** Its place among them. */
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

/** The metadata key that marks a transfer's result, and holds the receiver's name. */
export const TRANSFER_KEY = "transfer_to";

const FAILED = { isError: true };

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

export function ran(call: Call, outcome: Recorded<ToolOutcome>): CallResult {
  const message = answer(
    call,
    resultOf(outcome),
    outcome.time,
    outcome.type === "tool.failed" ? FAILED : undefined,
  );
  return { position: call.position, message, variables: outcome.data.detail?.variables };
}

export function transferred(call: Call, { data: { from, to }, time }: Handoff): CallResult {
  call.scope.note({ type: "handoff.completed", data: { from, to, content: "", error: null } });
  const message = answer(call, `${to} now has the conversation.`, time, { metadata: { [TRANSFER_KEY]: to } });
  return { position: call.position, message };
}

export function returned(call: Call, { data: { from, to } }: Handoff, callee: State): CallResult {
  const { scope, position, state } = call;
  const { content, error, updatedAt, stepCount } = callee;
  scope.note({ type: "handoff.completed", data: { from, to, content, error: error && failureOf(error) } });
  const told = error ? `Error: ${to} failed. ${scope.run.team.secrets.redact(error.message)}` : content;
  return {
    position,
    message: answer(call, told, updatedAt, error ? FAILED : undefined),
    variables: changedVariables(state, callee),
    steps: stepCount,
    error: error && ENDS_THE_RUN.includes(error.code) ? error : undefined,
  };
}

export function stopped(error: TroupeError, call: Call): CallResult {
  const { call: { name: tool, id: callId }, scope, position, state } = call;
  const told = scope.run.journal.summary.unfinished.has(scope.key)
    ? "The run was stopped during this call, so its outcome is unknown."
    : "The run was stopped before this call ran.";
  scope.note({ type: "tool.failed", data: { tool, callId, error: failureOf(error), durationMs: 0 } });
  return { position, message: answer(call, `Error: ${told}`, state.updatedAt, FAILED), error };
}

function answer(
  { agent, call, scope }: Call,
  content: Content,
  timestamp: string,
  rest?: Partial<Message>,
): Message {
  return scope.message({
    role: "tool",
    content,
    timestamp,
    agent: agent.name,
    toolCallId: call.id,
    toolName: call.name,
    ...rest,
  });
}
