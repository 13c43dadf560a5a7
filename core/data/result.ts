import type { Json, JsonInput, JsonObject } from "../util/json.ts";
import type { Failure } from "./errors.ts";
import type { Flow, Marks } from "./marks.ts";

/** Where a run stands. */
export type RunStatus = "pending" | "running" | "waiting" | "completed" | "failed" | "cancelled";

/** Why an answer ends where it does. Only `end_turn` means that the model had finished. */
export type StopReason = "end_turn" | "max_iterations" | "max_tokens" | "refusal";

/** The tokens of one model reply. */
export interface TokenUsage {
  /** All input, cached or not. */
  readonly inputTokens: number;
  /** All output, thinking included. */
  readonly outputTokens: number;
  /** The part of the input that was read from a cache. */
  readonly cachedTokens: number;
  /** The part of the input that was written to a cache, where there is any. */
  readonly cacheWriteTokens?: number;
  /** The part of the output that was thinking, where the host tells. */
  readonly reasoningTokens?: number;
  /** The searches that the vendor made, and charges for. */
  readonly webSearches?: number;
}

/** A page that an answer draws on. */
export interface Citation {
  /** Its address. */
  readonly url: string;
  /** Its title. */
  readonly title?: string;
  /** The words that are cited. */
  readonly text?: string;
}

/** What a run has used, at every depth. */
export interface Usage extends TokenUsage {
  /** Replies, not failed attempts. */
  readonly modelCalls: number;
  /** Null where any reply's price is unknown. */
  readonly costUsd: number | null;
}

/** What every wait has. */
export interface WaitBase {
  /** Names this wait and no other. */
  readonly id: string;
  /** The tool's or the step's name. */
  readonly tool: string;
  /** What the tool gets, once its schema has parsed them. A step has none. */
  readonly arguments: JsonObject;
  /** The agent or step that waits, after the workflows and callers around it. */
  readonly path: readonly string[];
  /** The id of the model's call. A step has none. */
  readonly callId?: string | null;
  /** When the wait began, in ISO 8601. */
  readonly requestedAt?: string;
  /** When it ends by itself, in ISO 8601. */
  readonly expiresAt?: string | null;
}

/** The fields of each kind of wait. */
export interface WaitFields {
  /** A person must say whether a call may run. */
  approval: {
    /** More for them to read, such as the diff of an edit. */
    readonly preview?: string;
    /** What the same call gave in a fork's source or in a turn that is replaced. It is null where that was nothing. */
    readonly earlier?: Json;
    /** Set where untrusted text holds the call. */
    readonly flow?: Flow;
    /** Set where only untrusted text or a replaced turn holds it, so that the run's own user may answer too. */
    readonly of?: "user";
  };
  /** A call or a step began, and a person must say whether it took effect. */
  in_doubt: {
    /** More for them to read. */
    readonly preview?: string;
    /** In a fork: what the source's attempt gave in the end. */
    readonly earlier?: Json;
    /** How the attempt failed, unless it was interrupted. */
    readonly error?: Failure;
    /** The key that it was given, to look it up by on the other side. */
    readonly idempotencyKey?: string;
    /** When it started, in ISO 8601. */
    readonly startedAt?: string;
    /** It is about to be undone, so it cannot run again. */
    readonly undoing?: true;
  };
  /** A person must answer a question. */
  question: {
    /** Its words. */
    readonly question: string;
    /** Answers to offer. */
    readonly choices?: readonly string[];
    /** JSON Schema that the answer must fit. */
    readonly schema?: JsonObject;
    /** Set where the run's own user cannot answer it. */
    readonly of?: "approver";
  };
  /** A signal must come. */
  signal: {
    /** Its name. */
    readonly signal: string;
    /** What `publish` finds it by. */
    readonly signalKey?: string;
    /** JSON Schema that the payload must fit. */
    readonly schema?: JsonObject;
    /** Its schema is code, which may ask more than `schema` says. */
    readonly refined?: true;
    /** The `seq` of an event from just before the wait began. */
    readonly after?: number;
  };
  /** A run that this one has started must end. */
  child: {
    /** That run's id. */
    readonly childId: string;
  };
  /** The time in `expiresAt` must come. */
  timer: {
    /** Set where it waits out an outage: why its model's last call failed. */
    readonly reason?: string;
    /** The provider that has the outage. */
    readonly provider?: string;
    /** The model, with its provider's name in front, and then any fallbacks after commas. */
    readonly model?: string;
    /** When the run fails if the outage lasts, in ISO 8601. */
    readonly failsAt?: string;
  };
}

/** What a run can wait for. */
export type WaitKind = keyof WaitFields;

/** A wait of one kind. The other kinds' fields can be read, and are undefined. */
export type WaitOf<Kind extends WaitKind> =
  & WaitBase
  & { readonly kind: Kind }
  & WaitFields[Kind]
  & Partial<
    Record<
      Exclude<{ [Each in WaitKind]: keyof WaitFields[Each] }[WaitKind], keyof WaitFields[Kind]>,
      undefined
    >
  >;

/** Something that a run cannot go on without: a person's answer, a signal, or a time. */
export type Wait = { [Kind in WaitKind]: WaitOf<Kind> }[WaitKind];

/** A wait as its event has it. The event has the path and the time itself. */
export type OpenedWait = { [Kind in WaitKind]: Omit<WaitOf<Kind>, "path" | "requestedAt"> }[WaitKind];

/** A person's answer to a wait. */
export interface Answer {
  /** The wait. It may be left out where there is only one. */
  readonly id?: string;
  /** Whether the tool may run. For a call in doubt, false says that it did not happen. */
  readonly approved: boolean;
  /** Told to the model after a denial. */
  readonly reason?: string;
  /** Who answered. */
  readonly by?: string;
  /** For an approval: the arguments to run the tool with, in place of the model's. */
  readonly arguments?: JsonObject;
  /** The answer to a question, or the result to take for a call in doubt or a call that a fork would repeat. */
  readonly value?: Json;
}

/** An answer as you give it. One with a `value` or `arguments` need not say `approved`. */
export interface AnswerInit extends Partial<Omit<Answer, "arguments" | "value">> {
  /** For an approval: the arguments to run the tool with, in place of the model's. */
  readonly arguments?: JsonInput;
  /** The answer to a question, or the result of a call in doubt that did happen. */
  readonly value?: Json | JsonInput;
}

/** How one step of a DAG ended. */
export interface StepResult {
  /** `skipped` where a step that it needs did not complete. */
  readonly status: RunStatus | "skipped";
  /** Its answer. */
  readonly content: string;
  /** Its structured answer. */
  readonly output: Json;
  /** Why it failed. */
  readonly error: Failure | null;
}

/** How a run ended, or how far it has come. */
export interface RunResult<Output = Json> {
  /** The run's id. */
  readonly runId: string;
  /** The session that it continues. */
  readonly sessionId: string | null;
  /** Where it stands. */
  readonly status: RunStatus;
  /** The last answer. */
  readonly content: string;
  /** The last answer, parsed, where its agent has an output schema. Only a run that completed has one. */
  readonly output: Output;
  /** Null unless the run completed, or failed as `incomplete`. */
  readonly stopReason: StopReason | null;
  /** Agent replies plus functions. */
  readonly stepCount: number;
  /** The length of the conversation. */
  readonly messageCount: number;
  /** The variables as the run left them. */
  readonly variables: JsonObject;
  /** Every tool that ran, once each. */
  readonly toolsUsed: readonly string[];
  /** Tokens and cost. */
  readonly usage: Usage;
  /** For a fork: the part of `usage` that its source had not paid for already. */
  readonly ownUsage?: Usage;
  /** What it waits for. A run that was stopped lists here the calls that may have taken effect. */
  readonly waiting: readonly Wait[];
  /** The tools and steps that began, did not succeed, and may have taken effect all the same. */
  readonly mayHaveActed?: readonly string[];
  /** The root cause of a failure. */
  readonly error: Failure | null;
  /** The steps of a DAG, by name. */
  readonly steps?: Readonly<Record<string, StepResult>>;
  /** The pages that hosted searches led its answers to. */
  readonly citations?: readonly Citation[];
  /** Where its text has come from. It is set where any of that is untrusted, and for a child run. */
  readonly marks?: Marks;
  /** The tools and steps that were undone, in that order. */
  readonly undone?: readonly string[];
  /** Those that were to be undone, are not `readOnly`, and have no `undo`. */
  readonly notUndone?: readonly string[];
}

/** Whether a run has completed, failed or been cancelled. */
export function hasEnded({ status }: { readonly status: RunStatus }): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}
