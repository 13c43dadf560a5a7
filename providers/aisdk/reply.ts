import type { LanguageModel } from "../../core/contracts/language_model.ts";
import type { ModelReply, ModelRequest, ReplyStream } from "../../core/contracts/provider.ts";
import { messageOf } from "../../core/data/errors.ts";
import type { TokenUsage } from "../../core/data/result.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { asFailure, interrupted, refusal, shorten } from "../failure.ts";
import { type Author, Draft, type DraftCall } from "../wire/draft.ts";
import { type Fields, merge, parseJson } from "../wire/json.ts";
import { ThinkTags } from "../wire/think_tags.ts";
import { callOptions } from "./request.ts";

/** The members of all the stream's parts, in all three versions. */
interface StreamPart {
  type: string;
  id: string;
  modelId?: string;
  delta: string;
  toolCallId?: string;
  toolName: string;
  input: string;
  providerExecuted?: boolean;
  providerMetadata?: JsonObject;
  url?: string;
  title?: string;
  mediaType?: string;
  warnings?: { feature?: string; setting?: string; message?: string; details?: string }[];
  finishReason: string | { unified: string; raw?: string };
  usage: Usage;
  error: unknown;
}

/** Version 2 has plain counts, and later ones split each. */
interface Usage {
  inputTokens?: number | { total?: number; cacheRead?: number; cacheWrite?: number };
  outputTokens?: number | { total?: number; reasoning?: number };
  cachedInputTokens?: number;
  reasoningTokens?: number;
}

const STOP_REASONS: Record<string, ModelReply["stopReason"]> = {
  "stop": "end_turn",
  "tool-calls": "end_turn",
  "length": "max_tokens",
  "content-filter": "refusal",
};

const BROKEN_STREAM = ["AI_InvalidResponseDataError", "AI_JSONParseError"];

/** Makes one attempt. `doStream` does not retry. */
export async function ask(
  provider: string,
  model: LanguageModel,
  request: ModelRequest,
  stream: ReplyStream,
): Promise<ModelReply> {
  const author = {
    provider,
    model: request.model,
    api: "ai-sdk",
    warn: (message: string) => stream.warn?.(message),
  };
  const reader = new PartReader(author, request, stream);
  const options = { ...callOptions(author, model.specificationVersion, request), abortSignal: stream.signal };
  try {
    for await (const part of (await model.doStream(options as never)).stream) {
      stream.alive();
      reader.take(part as StreamPart);
    }
  } catch (error) {
    stream.signal.throwIfAborted();
    throw failureOf(provider, error);
  }
  return reader.finish();
}

function failureOf(provider: string, error: unknown): Error {
  const { name, statusCode, responseBody, responseHeaders, isRetryable } = Object(error);
  if (statusCode === 200 || BROKEN_STREAM.includes(name)) {
    return interrupted(provider, `broke: ${shorten(messageOf(error)).replace(/\.$/, "")}`);
  }
  if (!statusCode) return error instanceof Error ? asFailure(provider, error) : refusal(provider, { error });
  const headers = { ...isRetryable && statusCode < 500 && { "x-should-retry": "true" }, ...responseHeaders };
  return refusal(
    provider,
    parseJson(responseBody ?? "") ?? { message: messageOf(error) },
    statusCode,
    headers,
  );
}

class PartReader {
  readonly #author: Author;
  readonly #draft: Draft;
  readonly #text: ThinkTags;
  readonly #calls = new Map<string, DraftCall>();
  /** As each goes back in a later prompt, with the signature that its provider attached. */
  readonly #thoughts = new Map<string, { type: "reasoning"; text: string; providerOptions?: Fields }>();

  constructor(author: Author, request: ModelRequest, stream: ReplyStream) {
    this.#author = author;
    this.#draft = new Draft(author, request, stream);
    this.#text = new ThinkTags(this.#draft);
  }

  take(part: StreamPart): void {
    const draft = this.#draft;
    if (part.type.startsWith("text-")) this.#takeText(part);
    else if (part.type.startsWith("reasoning-") && part.type !== "reasoning-file") this.#takeThought(part);
    else if (part.type.startsWith("tool-")) this.#takeCall(part);
    else if (part.type === "response-metadata") draft.identify(part.modelId, part.id);
    else if (part.type === "source") draft.cite(part.url, part.title);
    else if (part.type === "file") draft.sayFile(part.mediaType);
    else if (part.type === "stream-start") this.#warn(part);
    else if (part.type === "error") throw part.error;
    else if (part.type === "finish") {
      const { finishReason } = part;
      const { unified, raw } = typeof finishReason === "string"
        ? { unified: finishReason, raw: undefined }
        : finishReason;
      // A stream that was cut also finishes, but with no reason from the host.
      const hostEnded = unified === "other" && (raw || typeof finishReason === "string");
      draft.stopReason = STOP_REASONS[unified] ?? (hostEnded ? "end_turn" : undefined);
      draft.usage = usageOf(part.usage);
    }
  }

  finish(): ModelReply {
    this.#text.end();
    return this.#draft.finish();
  }

  #takeText({ type, delta, providerMetadata }: StreamPart): void {
    if (type === "text-start") this.#draft.openText();
    this.#text.write(delta);
    const slot = providerMetadata && this.#draft.slots.findLast(({ kind }) => kind === "text");
    if (slot) slot.vendor = { providerOptions: providerMetadata! };
  }

  #takeThought({ type, id, delta = "", providerMetadata }: StreamPart): void {
    let thought = this.#thoughts.get(id);
    if (!thought || type === "reasoning-start") {
      this.#thoughts.set(id, thought = { type: "reasoning", text: "" });
      this.#draft.keep(thought);
    }
    thought.text += delta;
    this.#draft.think(delta);
    if (providerMetadata) thought.providerOptions = merge(thought.providerOptions ?? {}, providerMetadata);
  }

  /** The pieces count too, since a call that is cut off may never arrive whole. */
  #takeCall(
    { type, id, toolCallId = id, toolName, delta, input, providerExecuted, providerMetadata }: StreamPart,
  ): void {
    const starts = !providerExecuted && (type === "tool-input-start" || type === "tool-call");
    const call = this.#calls.get(toolCallId) ?? (starts ? this.#draft.call(toolCallId, toolName) : undefined);
    if (!call) return;
    this.#calls.set(toolCallId, call);
    if (type === "tool-input-delta") call.json += this.#draft.count(delta ?? "");
    if (type !== "tool-call") return;
    call.json = input;
    if (providerMetadata) call.slot.vendor = { providerOptions: providerMetadata };
    this.#calls.delete(toolCallId);
  }

  #warn({ warnings = [] }: StreamPart): void {
    const { provider, model, warn } = this.#author;
    for (const { feature, setting, message, details } of warnings) {
      warn(
        `${provider}/${model} warns: ${[feature ?? setting, message ?? details].filter(Boolean).join(": ")}`,
      );
    }
  }
}

function usageOf(
  { inputTokens, outputTokens, cachedInputTokens, reasoningTokens }: Usage,
): TokenUsage | undefined {
  const input = typeof inputTokens === "object"
    ? inputTokens
    : { total: inputTokens, cacheRead: cachedInputTokens };
  const output = typeof outputTokens === "object"
    ? outputTokens
    : { total: outputTokens, reasoning: reasoningTokens };
  if (!input.total && !output.total) return undefined;
  return {
    inputTokens: input.total ?? 0,
    outputTokens: output.total ?? 0,
    cachedTokens: input.cacheRead ?? 0,
    cacheWriteTokens: input.cacheWrite,
    reasoningTokens: output.reasoning,
  };
}
