import type { GenerateContentResponse, GroundingMetadata, Part } from "@google/genai";
import type { ModelReply, ModelRequest, ReplyStream } from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import type { Endpoint } from "../endpoint.ts";
import { FumbledCallError, shorten } from "../failure.ts";
import { Draft } from "../wire/draft.ts";
import type { ReplyReader } from "../wire/protocol.ts";
import { isBeforeThree } from "./request.ts";

const BLOCKED = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII|MODEL_ARMOR|ESCALATION/;
/** Slips of the model, which it seldom makes twice. */
const SLIPS = ["MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL"];

export class GeminiReader implements ReplyReader<GenerateContentResponse> {
  readonly #provider: string;
  readonly #model: string;
  readonly #draft: Draft;
  readonly #queries = new Set<string>();

  constructor(endpoint: Endpoint, request: ModelRequest, stream: ReplyStream) {
    this.#provider = endpoint.provider;
    this.#model = endpoint.model;
    this.#draft = new Draft(endpoint, request, stream);
  }

  take(chunk: GenerateContentResponse): void {
    const { candidates, promptFeedback, usageMetadata: usage } = chunk;
    const draft = this.#draft;
    draft.identify(chunk.modelVersion, chunk.responseId);
    if (usage?.promptTokenCount !== undefined) {
      draft.usage = {
        inputTokens: usage.promptTokenCount + (usage.toolUsePromptTokenCount ?? 0),
        outputTokens: (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0),
        cachedTokens: usage.cachedContentTokenCount ?? 0,
        reasoningTokens: usage.thoughtsTokenCount,
      };
    }
    const candidate = candidates?.[0];
    if (!candidate && promptFeedback?.blockReason) draft.stopReason = "refusal";
    for (const part of candidate?.content?.parts ?? []) this.#takePart(part);
    if (candidate?.groundingMetadata) this.#takeGrounding(candidate.groundingMetadata);
    if (candidate?.finishReason) {
      draft.stopReason = this.#stopReason(candidate.finishReason, candidate.finishMessage);
    }
  }

  finish(): ModelReply {
    const draft = this.#draft;
    // Gemini 3 charges for each query, and the older models for each reply that searched.
    const webSearches = Math.min(this.#queries.size, isBeforeThree(this.#model) ? 1 : Infinity);
    draft.usage &&= { ...draft.usage, webSearches };
    return draft.finish();
  }

  #takeGrounding(
    { webSearchQueries = [], groundingChunks = [], groundingSupports = [] }: GroundingMetadata,
  ): void {
    for (const query of webSearchQueries) if (query) this.#queries.add(query);
    groundingChunks.forEach(({ web }, index) => {
      const supports = groundingSupports.filter((each) => each.groundingChunkIndices?.includes(index));
      if (!supports.length) this.#draft.cite(web?.uri, web?.title);
      for (const { segment } of supports) this.#draft.cite(web?.uri, web?.title, segment?.text);
    });
  }

  #takePart(part: Part): void {
    const draft = this.#draft;
    const { text, thought, functionCall, thoughtSignature } = part;
    const signed = thoughtSignature ? { thoughtSignature } : undefined;
    if (functionCall) {
      const { id, name, args = {} } = functionCall;
      draft.call(id, name, JSON.stringify(args), id ? { id, ...signed } : signed);
      return;
    }
    if (part.toolCall || part.toolResponse || part.executableCode || part.codeExecutionResult) {
      return draft.keep(part);
    }
    const file = part.inlineData ?? part.fileData;
    if (file) return thought ? undefined : draft.sayFile(file.mimeType);
    if (thought) draft.think(text);
    else draft.say(text);
    if (!signed) return;
    // A text's signature often comes after it, on a part with no text of its own.
    const last = draft.slots.at(-1);
    if (!thought && last?.kind === "text" && !last.vendor) last.vendor = signed;
    else draft.keep(thought ? part : { text: "", ...signed });
  }

  #stopReason(reason: string, detail: string | undefined): ModelReply["stopReason"] {
    if (reason === "STOP") return "end_turn";
    // Google never sends this, but some hosts that imitate it do.
    if (reason === "FUNCTION_CALL" && this.#draft.calls.length) return "end_turn";
    if (reason === "MAX_TOKENS" || reason === "CONTINUATION") return "max_tokens";
    if (BLOCKED.test(reason)) return "refusal";
    const why = detail ? `${reason}: ${shorten(detail)}` : `${reason}.`;
    const message = `${this.#provider} ended the reply with ${why}`;
    if (reason === "MALFORMED_FUNCTION_CALL") throw new FumbledCallError(message);
    throw new LLMProviderError(message, { code: "provider_rejected", retryable: SLIPS.includes(reason) });
  }
}
