import type {
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
} from "@anthropic-ai/sdk/resources/messages";
import type { ModelReply, ModelRequest, ReplyStream } from "../../core/contracts/provider.ts";
import type { Endpoint } from "../endpoint.ts";
import { Draft, type DraftCall } from "../wire/draft.ts";
import type { EventReader } from "../wire/events.ts";
import { parseJson } from "../wire/json.ts";

type Block = {
  type: string;
  id?: string;
  name?: string;
  input?: unknown;
  text?: string;
  thinking?: string;
  signature?: string;
};

interface OpenBlock {
  readonly block: Block;
  readonly call?: DraftCall;
  json: string;
}

const STOP_REASONS: Record<string, ModelReply["stopReason"]> = {
  max_tokens: "max_tokens",
  model_context_window_exceeded: "max_tokens",
  refusal: "refusal",
  schema_enforcement_failed: "refusal",
};

/** Reads one reply, which takes several streams where the turn is paused. */
export class MessagesReader implements EventReader<RawMessageStreamEvent> {
  /** Every block so far, as the API would take it back. */
  readonly blocks: Block[] = [];
  readonly #draft: Draft;
  readonly #open = new Map<number, OpenBlock>();
  /** One for each stream. */
  readonly #usages: Partial<MessageDeltaUsage>[] = [];
  #reason: string | null = null;

  constructor(endpoint: Endpoint, request: ModelRequest, stream: ReplyStream) {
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
        return void this.#usages.push(event.message.usage ?? {});
      case "message_delta": {
        const counted = Object.entries(event.usage ?? {}).filter(([, count]) => count !== null);
        this.#usages.push({ ...this.#usages.pop(), ...Object.fromEntries(counted) });
        this.#reason = event.delta.stop_reason ?? this.#reason;
        return;
      }
      case "message_stop":
        if (this.#reason) this.#draft.stopReason = STOP_REASONS[this.#reason] ?? "end_turn";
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
    const total = (key: keyof MessageDeltaUsage): number =>
      this.#usages.reduce((sum, usage) => sum + Number(usage[key] ?? 0), 0);
    const cachedTokens = total("cache_read_input_tokens");
    const cacheWriteTokens = total("cache_creation_input_tokens");
    const inputTokens = total("input_tokens") + cachedTokens + cacheWriteTokens;
    const outputTokens = total("output_tokens");
    if (inputTokens + outputTokens) {
      this.#draft.usage = { inputTokens, outputTokens, cachedTokens, cacheWriteTokens };
    }
    return this.#draft.finish(seal);
  }

  #start(index: number, block: Block): void {
    const draft = this.#draft;
    let call;
    if (block.type === "tool_use") call = draft.call(block.id, block.name);
    else if (block.type === "text") draft.say(block.text);
    else draft.keep(block);
    draft.think(block.thinking);
    this.blocks.push(block);
    this.#open.set(index, { block, call, json: "" });
  }

  #extend(open: OpenBlock | undefined, delta: RawContentBlockDelta): void {
    if (delta.type === "text_delta") this.#draft.say(delta.text);
    else if (delta.type === "thinking_delta") this.#draft.think(delta.thinking);
    if (!open) return;
    const { block, call } = open;
    if (delta.type === "text_delta") block.text = (block.text ?? "") + delta.text;
    else if (delta.type === "thinking_delta") block.thinking = (block.thinking ?? "") + delta.thinking;
    else if (delta.type === "signature_delta") block.signature = delta.signature;
    else if (delta.type === "input_json_delta") {
      open.json += delta.partial_json;
      if (call) call.json = open.json;
    }
  }

  #stop(open: OpenBlock | undefined): void {
    if (open?.json) open.block.input = parseJson(open.json) ?? {};
    else if (open?.call) open.call.json = JSON.stringify(open.block.input ??= {});
  }
}
