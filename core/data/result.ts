import type { Failure } from "./errors.ts";
import type { Json, JsonObject } from "../util/json.ts";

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

/** A tool call that needs a person's answer. */
export interface Wait {
  /** Names this call with these arguments. */
  readonly id: string;
  /** `in_doubt` means that the call started and nobody knows how it ended. */
  readonly kind: "approval" | "in_doubt";
  /** The tool's name. */
  readonly tool: string;
  /** What it would be called with. */
  readonly arguments: JsonObject;
  /** The agent that wants it, after the workflows and callers around it. */
  readonly path: readonly string[];
}

/** A person's answer to a wait. */
export interface Answer {
  /** The wait. It may be left out where there is only one. */
  readonly id?: string;
  /** Whether the tool may run. */
  readonly approved: boolean;
  /** Told to the model after a denial. */
  readonly reason?: string;
  /** Who answered. */
  readonly by?: string;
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
export interface RunResult {
  /** The run's id. */
  readonly runId: string;
  /** The session that it continues. */
  readonly sessionId: string | null;
  /** Where it stands. */
  readonly status: RunStatus;
  /** The last answer. */
  readonly content: string;
  /** The last answer, parsed, where its agent has an output schema. */
  readonly output: Json;
  /** Null unless the run completed. */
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
  /** The calls that need an answer. */
  readonly waiting: readonly Wait[];
  /** The root cause of a failure. */
  readonly error: Failure | null;
  /** The steps of a DAG, by name. */
  readonly steps?: Readonly<Record<string, StepResult>>;
}
