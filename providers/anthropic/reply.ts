import type {
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  TextCitation,
  Usage,
} from "@anthropic-ai/sdk/resources/messages";
import type { ModelReply, ModelRequest, ReplyStream } from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import type { JsonObject } from "../../core/util/json.ts";
import type { Endpoint } from "../endpoint.ts";
import { Draft, type DraftCall } from "../wire/draft.ts";
import type { EventReader } from "../wire/events.ts";
import { parseJson } from "../wire/json.ts";
import type { Slot } from "../wire/layout.ts";

type Block = {
  type: string;
  id?: string;
  name?: string;
  input?: unknown;
  text?: string;
  thinking?: string;
  signature?: string;
  citations?: TextCitation[] | null;
};

type StreamUsage = Partial<MessageDeltaUsage & Pick<Usage, "cache_creation">>;

interface OpenBlock {
  readonly block: Block;
  readonly call?: DraftCall;
  readonly text?: Slot;
  json: string;
}

const STOP_REASONS = new Map<string, ModelReply["stopReason"]>([
  ["max_tokens", "max_tokens"],
  ["model_context_window_exceeded", "max_tokens"],
  ["refusal", "refusal"],
]);

/** Reads one reply, which takes several streams where the turn is paused. */
export class MessagesReader implements EventReader<RawMessageStreamEvent> {
  /** Every block so far, as the API would take it back. */
  readonly blocks: Block[] = [];
  readonly #provider: string;
  readonly #draft: Draft;
  readonly #open = new Map<number, OpenBlock>();
  /** One for each stream. */
  readonly #usages: StreamUsage[] = [];
  #reason: string | null = null;

  constructor(endpoint: Endpoint, request: ModelRequest, stream: ReplyStream) {
    this.#provider = endpoint.provider;
    this.#draft = new Draft(endpoint, request, stream);
  }

  take(event: RawMessageStreamEvent): boolean | void {
    switch (event.type) {
      case "content_block_delta":
        return this.#extend(this.#open.get(event.index), event.delta);
      case "content_block_start":
        return this.#start(event.index, event.content_block as Block);
      case "content_block_stop":
        return this.#stop(this.#open.get(event.index));
      case "message_start":
        this.#draft.identify(event.message.model, event.message.id);
        return void this.#usages.push(event.message.usage ?? {});
      case "message_delta": {
        const counted = Object.entries(event.usage ?? {}).filter(([, count]) => count !== null);
        this.#usages.push({ ...this.#usages.pop(), ...Object.fromEntries(counted) });
        this.#reason = event.delta.stop_reason ?? this.#reason;
        return;
      }
      case "message_stop":
        if (this.#reason) this.#draft.stopReason = STOP_REASONS.get(this.#reason) ?? "end_turn";
        return true;
    }
  }

  /** Says whether the turn was paused, and if so gets ready for the rest of it. */
  resume(): boolean {
    if (this.#reason !== "pause_turn" || !this.#draft.stopReason) return false;
    this.#reason = null;
    this.#draft.stopReason = undefined;
    return true;
  }

  finish(seal: () => string): ModelReply {
    if (this.#reason === "schema_enforcement_failed") {
      const message = `${this.#provider} could not keep the reply to its schema.`;
      throw new LLMProviderError(message, { code: "provider_rejected", retryable: true });
    }
    const total = (count: (usage: StreamUsage) => number | null | undefined): number =>
      this.#usages.reduce((sum, usage) => sum + (count(usage) ?? 0), 0);
    const cachedTokens = total((usage) => usage.cache_read_input_tokens);
    const cacheWriteTokens = total((usage) => usage.cache_creation_input_tokens);
    const inputTokens = total((usage) => usage.input_tokens) + cachedTokens + cacheWriteTokens;
    const outputTokens = total((usage) => usage.output_tokens);
    if (inputTokens + outputTokens) {
      this.#draft.usage = {
        inputTokens,
        outputTokens,
        cachedTokens,
        cacheWriteTokens,
        hourCacheWriteTokens: total((usage) => usage.cache_creation?.ephemeral_1h_input_tokens),
        reasoningTokens: total((usage) => usage.output_tokens_details?.thinking_tokens),
        webSearches: total((usage) => usage.server_tool_use?.web_search_requests),
      };
    }
    return this.#draft.finish(seal);
  }

  #start(index: number, block: Block): void {
    const draft = this.#draft;
    const call = block.type === "tool_use" ? draft.call(block.id, block.name) : undefined;
    const text = block.type === "text" ? draft.openText() : undefined;
    if (text) draft.say(block.text);
    else if (!call) draft.keep(block);
    draft.think(block.thinking);
    this.blocks.push(block);
    this.#open.set(index, { block, call, text, json: "" });
  }

  #extend(open: OpenBlock | undefined, delta: RawContentBlockDelta): void {
    if (delta.type === "text_delta") this.#draft.say(delta.text);
    else if (delta.type === "thinking_delta") this.#draft.think(delta.thinking);
    if (!open) return;
    const { block, call } = open;
    if (delta.type === "text_delta") block.text = (block.text ?? "") + delta.text;
    else if (delta.type === "thinking_delta") block.thinking = (block.thinking ?? "") + delta.thinking;
    else if (delta.type === "signature_delta") block.signature = delta.signature;
    else if (delta.type === "citations_delta") (block.citations ??= []).push(delta.citation);
    else if (delta.type === "input_json_delta") {
      open.json += this.#draft.count(delta.partial_json);
      if (call) call.json = open.json;
    }
  }

  #stop(open: OpenBlock | undefined): void {
    if (!open) return;
    const { block, call, text, json } = open;
    if (json) block.input = parseJson(json) ?? {};
    else if (call && Object.keys(block.input ??= {}).length) call.json = JSON.stringify(block.input);
    if (!text || !block.citations?.length) return;
    text.vendor = { citations: block.citations as unknown as JsonObject[] };
    for (const citation of block.citations) {
      if ("url" in citation) this.#draft.cite(citation.url, citation.title, citation.cited_text);
    }
  }
}
