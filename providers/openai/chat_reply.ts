import type { CompletionUsage } from "openai/resources/completions";
import type { ModelReply, ModelRequest, ReplyStream } from "../../core/contracts/provider.ts";
import type { JsonObject } from "../../core/util/json.ts";
import type { Endpoint } from "../endpoint.ts";
import { refusal } from "../failure.ts";
import { Draft, type DraftCall } from "../wire/draft.ts";
import { asText, parseJson } from "../wire/json.ts";
import type { ReplyReader } from "../wire/protocol.ts";
import { ThinkTags } from "../wire/think_tags.ts";
import { chargeOf } from "./charge.ts";

// The SDK's types describe OpenAI. These describe what the other hosts send as well.
interface Chunk {
  id?: string;
  model?: string;
  service_tier?: string | null;
  choices?: { index?: number; delta?: Delta; finish_reason?: string | null; error?: unknown }[];
  usage?: Partial<CompletionUsage> & { prompt_cache_hit_tokens?: number };
}

interface Delta {
  content?: string | ContentChunk[] | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: ReasoningDetail[] | null;
  tool_calls?: CallDelta[] | null;
  annotations?: { url_citation?: { url?: string; title?: string } }[] | null;
  images?: unknown[] | null;
}

interface ContentChunk {
  text?: string;
  thinking?: ContentChunk[];
}

interface ReasoningDetail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
}

interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | JsonObject | null };
  extra_content?: JsonObject;
}

const STOP_REASONS = new Map<string, ModelReply["stopReason"]>([
  ["length", "max_tokens"],
  ["model_length", "max_tokens"],
  ["max_tokens", "max_tokens"],
  ["model_context_window_exceeded", "max_tokens"],
  ["content_filter", "refusal"],
  ["sensitive", "refusal"],
]);
const FAILED = /error|abort|insufficient_system_resource/;

export class ChatReader implements ReplyReader<Chunk> {
  readonly #endpoint: Endpoint;
  readonly #draft: Draft;
  readonly #content: ThinkTags;
  readonly #indexes = new Map<DraftCall, CallDelta["index"]>();
  /** Under the names that this host used, which are the ones it accepts back. */
  readonly #reasoning: Pick<Delta, "reasoning" | "reasoning_content" | "reasoning_details"> = {};
  #refused = false;
  #tier: string | undefined;

  constructor(endpoint: Endpoint, request: ModelRequest, stream: ReplyStream) {
    this.#endpoint = endpoint;
    this.#draft = new Draft(endpoint, request, stream);
    this.#content = new ThinkTags(this.#draft);
  }

  take({ id, model, choices, usage, service_tier }: Chunk): void {
    this.#tier = service_tier ?? this.#tier;
    this.#draft.identify(model, id);
    if (usage) {
      const inputTokens = usage.prompt_tokens ?? 0;
      this.#draft.usage = {
        inputTokens,
        // Some hosts count reasoning only in the total, though it is billed as output.
        outputTokens: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - inputTokens),
        cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
        cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens,
        reasoningTokens: usage.completion_tokens_details?.reasoning_tokens,
        ...chargeOf(this.#endpoint, usage, this.#tier),
      };
    }
    const choice = choices?.[0];
    if (!choice) return;
    if (choice.delta) this.#takeDelta(choice.delta);
    if (choice.delta?.images?.length) this.#draft.sayFile("image");
    for (const { url_citation: page } of choice.delta?.annotations ?? []) {
      this.#draft.cite(page?.url, page?.title);
    }
    const reason = choice.finish_reason;
    if (choice.error || (reason && FAILED.test(reason))) {
      throw refusal(this.#endpoint.provider, choice.error ?? { message: `the reply ended with "${reason}"` });
    }
    if (reason) this.#draft.stopReason = this.#refused ? "refusal" : STOP_REASONS.get(reason) ?? "end_turn";
  }

  finish(): ModelReply {
    const think = this.#content.end();
    const vendor = { ...this.#reasoning, ...think && { think } } as JsonObject;
    if (Object.keys(vendor).length) this.#draft.slots.unshift({ kind: "opaque", vendor });
    return this.#draft.finish();
  }

  #takeDelta({ content, refusal, reasoning, reasoning_content, reasoning_details, tool_calls }: Delta): void {
    const kept = this.#reasoning;
    if (reasoning) kept.reasoning = (kept.reasoning ?? "") + reasoning;
    if (reasoning_content) kept.reasoning_content = (kept.reasoning_content ?? "") + reasoning_content;
    reasoning_details?.forEach((detail) => addDetail(kept.reasoning_details ??= [], detail));
    this.#draft.think(reasoning_content || reasoning);

    if (!Array.isArray(content)) this.#content.write(content);
    else {
      for (const { text, thinking } of content) {
        thinking?.forEach((thought) => this.#draft.think(thought.text));
        this.#draft.say(text);
      }
    }
    if (refusal) {
      this.#refused = true;
      this.#draft.say(refusal);
    }
    tool_calls?.forEach((delta) => this.#takeCall(delta));
  }

  #takeCall({ index, id, function: part, extra_content }: CallDelta): void {
    const json = asText(part?.arguments);
    let call = this.#draft.calls.findLast((call) =>
      (index ?? this.#indexes.get(call)) === this.#indexes.get(call) && (!id || !call.id || call.id === id)
    );
    // With no id to tell two calls apart, a second one shows by starting where the first is complete.
    const restarts = call && !id && part?.name && (part.name !== call.name || json.startsWith("{")) &&
      parseJson(call.json) !== undefined;
    if (!call || restarts) this.#indexes.set(call = this.#draft.call(), index);
    if (id) call.id = id;
    if (part?.name) call.name = part.name;
    if (extra_content) call.slot.vendor = { extra_content };
    call.json += this.#draft.count(json);
  }
}

/** OpenRouter streams each detail in pieces, and wants it back whole. */
function addDetail(details: ReasoningDetail[], piece: ReasoningDetail): void {
  const last = details.at(-1);
  const key = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" && "summary";
  if (!key || !last || last.type !== piece.type || last.index !== piece.index) details.push(piece);
  else Object.assign(last, piece, { [key]: (last[key] ?? "") + (piece[key] ?? "") });
}
