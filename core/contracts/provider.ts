import type { Failure } from "../data/errors.ts";
import type { Message, ToolCall } from "../data/message.ts";
import type { Citation, TokenUsage } from "../data/result.ts";
import type { Duration } from "../util/duration.ts";
import type { Json, JsonObject } from "../util/json.ts";
import type { ToolSpec } from "./tool_spec.ts";

/** How to call a model. A sampling key goes on the wire only where it is given. */
export interface ModelSettings {
  /** 0 to 2. */
  readonly temperature?: number;
  /** 0 to 1. */
  readonly topP?: number;
  /** 1 or more. */
  readonly topK?: number | null;
  /** Default: room for thinking and an answer, within what the model and the run's limits take. */
  readonly maxTokens?: number;
  /** How hard the model thinks. Default: the model's own. */
  readonly reasoningEffort?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
  /** `auto`, `none`, `required` or a tool's name. The last two hold until the agent has called a tool. */
  readonly toolChoice?: string;
  /**
   * `stop_sequences`, `extended_thinking`, `thinking_budget_tokens` and `prompt_caching` are translated for
   * each provider. Other keys join the request as they are.
   */
  readonly extraParams?: JsonObject;
  /** Replaces the provider's key. It is never recorded. */
  readonly apiKey?: string;
  /** Replaces the provider's address. */
  readonly baseUrl?: string;
}

/** A model: `provider/name`, alone or as the `id` beside its settings. */
export type ModelSpec = string | (ModelSettings & { readonly id: string });

/** One question to a model. */
export interface ModelRequest {
  /** The model's name, without the provider's prefix. */
  readonly model: string;
  /** The system prompt, which may be empty. */
  readonly system: string;
  /** User, assistant and tool turns. Each call has its result, and the last turn is not the assistant's. */
  readonly messages: readonly Message[];
  /** The tools that the model may call. */
  readonly tools: readonly ToolSpec[];
  /** Left out, the model chooses. With `none`, the tools stay declared for the sake of the history. */
  readonly toolChoice?: "none" | "required" | { readonly name: string };
  /** JSON Schema for the answer. A provider passes it on where it can; the agent validates either way. */
  readonly outputSchema?: JsonObject;
  /** The most tokens that the reply may take, thinking included. */
  readonly maxTokens: number;
  /** The most hosted searches that the reply may make, where a limit in dollars bounds them. */
  readonly maxSearches?: number;
  /** As the user wrote them. */
  readonly settings: ModelSettings;
}

/** A reply's tokens, and what else decides its cost. */
export interface ReplyUsage extends TokenUsage {
  /** The part of `cacheWriteTokens` that is kept for an hour, at a higher price. */
  readonly hourCacheWriteTokens?: number;
  /** The tier that served it, such as `priority`. */
  readonly serviceTier?: string;
  /** The dollars that the host says it charged. They count in place of any prices. */
  readonly costUsd?: number;
}

/** A model's whole reply. */
export interface ModelReply {
  /** The answer. */
  readonly text: string;
  /** The model's thinking, where it shows any. */
  readonly thinking?: string;
  /** An id may be empty or used before: the agent mends those. A call that was cut off is `malformed`. */
  readonly toolCalls: readonly ToolCall[];
  /** Calls run only after `end_turn`. */
  readonly stopReason: "end_turn" | "max_tokens" | "refusal";
  /** What it is charged by. */
  readonly usage: ReplyUsage;
  /** The pages that a hosted search led the answer to. */
  readonly citations?: readonly Citation[];
  /** The model that answered, as the host names it. */
  readonly responseModel?: string;
  /** The host's id of the reply. */
  readonly responseId?: string;
  /** Comes back as `native.payload` on this turn's message. */
  readonly native?: Json;
}

/** Where a provider reports while it streams. */
export interface ReplyStream {
  /** Aborts the request. */
  readonly signal: AbortSignal;
  /** A piece of the answer arrived. */
  text(piece: string): void;
  /** A piece of the thinking arrived. */
  thinking(piece: string): void;
  /** Something else arrived, so the stream has not stalled. Give the `characters` of a call's arguments, which cost tokens. */
  alive(characters?: number): void;
  /** The pieces so far are void. Wait for it before another attempt: it rejects where a budget cannot cover one. */
  retrying(error: Failure, delayMs: number): unknown;
  /** Tells the user something that does not stop the reply. Troupe gives this to every provider. */
  warn?(message: string): void;
}

/** What is known about a model without calling it. */
export interface ModelInfo {
  /** Its context window, in tokens. */
  readonly window?: number;
  /** The most tokens that it gives in one reply. */
  readonly maxOutputTokens?: number;
  /** The dollars that a reply costs, where its prices are known. */
  readonly cost?: (usage: ReplyUsage) => number;
  /** Why not to use it, where it is retired. */
  readonly retired?: string;
}

/** A source of model replies. Troupe adds retries, timeouts and rate limits around each. */
export interface Provider {
  /** The prefix in `provider/name`. */
  readonly name: string;
  /** The model to use where only the provider is named. */
  readonly defaultModel?: string;
  /** How long a run in the background waits out an outage, unless the config says. Default: a day. */
  readonly outageTimeout?: Duration;
  /** Makes one attempt. It rejects, with an `LLMProviderError`, unless the reply arrived whole. */
  stream(request: ModelRequest, stream: ReplyStream): Promise<ModelReply>;
  /** Turns texts into vectors, in their order. It makes one attempt. */
  embed?(
    request: {
      model: string;
      texts: readonly string[];
      purpose: "query" | "document";
      settings: ModelSettings;
    },
    signal: AbortSignal,
  ): Promise<{ vectors: readonly (readonly number[] | Float32Array)[]; inputTokens: number }>;
  /** Looks up a model's window and prices. */
  describe?(model: string): ModelInfo | Promise<ModelInfo>;
  /** Says which variable to set, where the provider lacks a key or an address. */
  missingSetup?(): string | undefined;
}

/** An entry under `providers`: it declares a host, or adjusts a provider that exists. */
export interface ProviderSettings {
  /** The host's address. */
  readonly baseUrl?: string;
  /** Sent with each request. */
  readonly headers?: Readonly<Record<string, string>>;
  /** The variable that holds the key. A declared host without it gets no key. */
  readonly apiKeyEnv?: string;
  /** Gives a bearer token, in place of a key. It is called before each request, so it caches what is slow. */
  readonly getToken?: () => string | Promise<string>;
  /** Sends the requests, in place of the runtime's `fetch`. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** The protocol. Default: `chat`. */
  readonly api?: "chat" | "responses" | "anthropic" | "gemini";
  /** For one call, its retries included. Default: 600,000. */
  readonly timeoutMs?: number;
  /** The longest silence in a stream. Default: 300,000, and no limit from a reasoning effort of `high`. */
  readonly idleTimeoutMs?: number;
  /** Default: 2. */
  readonly maxRetries?: number;
  /** How long a run in the background waits out an outage. Default: a day. */
  readonly outageTimeout?: Duration;
  /** Calls in flight. */
  readonly maxConcurrency?: number;
  /** Calls started in a minute. */
  readonly requestsPerMinute?: number;
  /** Tokens in a minute. */
  readonly tokensPerMinute?: number;
  /** Prices, by model. */
  readonly prices?: Readonly<Record<string, ModelPrices>>;
  /** Context windows in tokens, by model. */
  readonly windows?: Readonly<Record<string, number>>;
}

/** What a model costs. */
export interface ModelPrices {
  /** Dollars per million input tokens. */
  readonly input: number;
  /** Dollars per million output tokens. */
  readonly output: number;
  /** Dollars per million tokens read from a cache. Default: `input`. */
  readonly cachedInput?: number;
  /** Dollars per million tokens written to a cache. Default: `input`. */
  readonly cacheWrite?: number;
  /** Dollars per thousand hosted searches. Default: the catalogue's fee, or else 10. */
  readonly webSearch?: number;
}
