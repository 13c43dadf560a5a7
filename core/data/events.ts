import type { Json, JsonObject } from "../util/json.ts";
import type { Failure } from "./errors.ts";
import type { Content, ToolCall } from "./message.ts";
import type { Citation, OpenedWait, RunResult, TokenUsage } from "./result.ts";

/** The fields of each event that is recorded, by its type. */
export interface RecordedEvents {
  /** The run began. */
  "run.started": {
    name: string;
    sessionId: string | null;
    userId: string | null;
    clientTools?: readonly string[];
  };
  /** A process took the run up, after a wait, a failure, a crash or a queue. */
  "run.resumed": { name: string };
  /** An agent, workflow, function or machine began. It is the last name in `path`. */
  "step.started": { kind: string };
  /** It ended well. */
  "step.completed": { kind: string };
  /** It failed or was cancelled. */
  "step.failed": { kind: string; error: Failure };
  /** A model replied. */
  "model.completed": {
    /** As `provider/name`. */
    model: string;
    purpose: "reply" | "summary" | "plan";
    text: string;
    thinking?: string;
    toolCalls: readonly ToolCall[];
    stopReason: "end_turn" | "max_tokens" | "refusal";
    usage: TokenUsage;
    costUsd: number | null;
    durationMs: number;
    citations?: readonly Citation[];
    /** The model and the reply, as the host names them. */
    responseModel?: string;
    responseId?: string;
  };
  /** An attempt failed, and another follows. The text streamed under this `key` so far is void. */
  "model.retrying": { model: string; error: Failure; delayMs: number };
  /** A tool began. */
  "tool.started": { tool: string; callId: string; arguments: JsonObject };
  /** A generator tool yielded. */
  "tool.progress": { tool: string; callId: string; value: Json };
  /** A tool returned. */
  "tool.completed": { tool: string; callId: string; content: Content; durationMs: number };
  /** A call was refused, denied, or failed, and the model is told. With `inDoubt`, it may have taken effect. */
  "tool.failed": { tool: string; callId: string; error: Failure; durationMs: number; inDoubt?: true };
  /** An agent asked another for help, or (`transfer`) gave it the conversation. */
  "handoff.started": { from: string; to: string; query: string; transfer: boolean };
  /** The other answered, failed, or took the conversation. */
  "handoff.completed": { from: string; to: string; content: string; error: Failure | null };
  /** A wait began, of any kind. */
  "approval.requested": OpenedWait;
  /** It was answered, its signal came, or its time ran out. */
  "approval.resolved": {
    id: string;
    tool: string;
    approved: boolean;
    reason: string | null;
    by: string | null;
    arguments?: JsonObject;
    value?: Json;
    expired?: true;
  };
  /** A message reached the run while it worked. `readBy` is the path of the agent that reads it, if that is known. */
  "message.received": { message: string; readBy?: readonly string[] };
  /** A workflow or a run began to take back what it had done. */
  "undo.started": { undo: readonly string[]; notUndone: readonly string[] };
  /** A tool's call or a step was taken back. */
  "undo.completed": { tool: string };
  /** The older history became a summary, or its tool results became stubs. */
  "context.compacted": { summary: string | null; summarised: number; stubbed: number };
  /** The run ended well. */
  "run.completed": { result: RunResult };
  /** The run failed, and can be resumed. */
  "run.failed": { result: RunResult };
  /** The run was cancelled. */
  "run.cancelled": { result: RunResult };
  /** The run waits, and holds no process. */
  "run.waiting": { result: RunResult };
}

/** What every event has. */
export interface EventBase {
  /** The run that it belongs to. */
  readonly runId: string;
  /** The names from the run's root down to the step that it comes from. */
  readonly path: readonly string[];
  /**
   * Which visit of that step, and which of its calls, such as `/review#0/writer#1:model#2`. Events about one
   * thing share a key, and whatever happens inside it has a key that starts with it.
   */
  readonly key: string;
  /** In ISO 8601. */
  readonly time: string;
}

/** An event that can be read again later, in the order of `seq`. */
export type RecordedEvent = {
  [Type in keyof RecordedEvents]:
    & EventBase
    & { readonly type: Type; readonly seq: number }
    & Readonly<RecordedEvents[Type]>;
}[keyof RecordedEvents];

/** A piece of a reply as it streams. Deltas are not recorded. */
export interface DeltaEvent extends EventBase {
  /** Whether the piece is of the answer, or of the model's thinking. */
  readonly type: "text.delta" | "thinking.delta";
  /** The piece. */
  readonly text: string;
  /** Deltas have no place in the record. */
  readonly seq?: undefined;
}

/** Anything that a run reports. */
export type RunEvent = RecordedEvent | DeltaEvent;
