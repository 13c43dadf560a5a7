import type { ModelReply, ModelRequest, ReplyStream, ReplyUsage } from "../../core/contracts/provider.ts";
import { isRecord, type Json, type JsonObject } from "../../core/util/json.ts";
import type { ToolCall } from "../../core/data/message.ts";
import type { Citation } from "../../core/data/result.ts";
import { estimateInputTokens, estimateTextTokens } from "../../core/team/models.ts";
import type { Endpoint } from "../endpoint.ts";
import { interrupted } from "../failure.ts";
import { asText, isAmount, parseJson } from "./json.ts";
import type { Layout, Slot } from "./layout.ts";
import { realName } from "./tools.ts";

/** A call whose arguments may still be arriving. */
export interface DraftCall {
  id: string;
  name: string;
  json: string;
  readonly slot: Slot;
}

/** Whose reply it is. */
export type Author = Pick<Endpoint, "provider" | "model" | "warn"> & { readonly api: string };

/** A reply in the making. Every protocol's reader fills one in. */
export class Draft {
  readonly calls: DraftCall[] = [];
  readonly slots: Slot[] = [];
  /** Set by the stream's terminal event, without which there is no reply. */
  stopReason: ModelReply["stopReason"] | undefined;
  usage: ModelReply["usage"] | undefined;
  readonly #citations = new Map<string, Citation>();
  readonly #endpoint: Author;
  readonly #request: ModelRequest;
  readonly #stream: ReplyStream;
  readonly #identity: { responseModel?: string; responseId?: string } = {};
  #text = "";
  #thinking = "";

  constructor(endpoint: Author, request: ModelRequest, stream: ReplyStream) {
    this.#endpoint = endpoint;
    this.#request = request;
    this.#stream = stream;
  }

  /** Notes the model that answered and the vendor's id for the reply. Some chunks leave them empty. */
  identify(model: string | undefined, id: string | undefined): void {
    if (model) this.#identity.responseModel = asText(model);
    if (id) this.#identity.responseId = asText(id);
  }

  /** Starts a text apart from the one before. */
  openText(): Slot {
    const slot: Slot = { kind: "text", length: 0 };
    this.slots.push(slot);
    return slot;
  }

  say(written: unknown): void {
    const piece = asText(written);
    if (!piece) return;
    const last = this.slots.at(-1);
    (last?.kind === "text" ? last : this.openText()).length! += piece.length;
    this.#text += piece;
    this.#stream.text(piece);
  }

  /** Replaces what was streamed, where the whole reply turns out to differ. */
  restate(text: string): void {
    if (!this.#text && text) this.#stream.text(text);
    this.#text = text;
  }

  /** A reply holds only text, so a note stands for an image or a sound. */
  sayFile(mediaType = "unknown"): void {
    const { provider, model, warn } = this.#endpoint;
    warn(`${provider}/${model} answered with a file (${mediaType}). Troupe keeps only the text of a reply.`);
    this.say(`${this.#text && "\n"}[The model made a file (${mediaType}), which was not kept.]\n`);
  }

  cite(...source: [url: unknown, title?: unknown, text?: unknown]): void {
    const [url, title, text] = source.map(asText);
    if (url) this.#citations.set(`${url} ${text}`, { url, ...title && { title }, ...text && { text } });
  }

  think(written: unknown): void {
    const piece = asText(written);
    if (!piece) return;
    this.#thinking += piece;
    this.#stream.thinking(piece);
  }

  call(id = "", name = "", json = "", vendor?: JsonObject): DraftCall {
    const call: DraftCall = { id, name, json, slot: { kind: "call", ...vendor && { vendor } } };
    this.calls.push(call);
    this.slots.push(call.slot);
    return call;
  }

  /** Notes a piece of a call's arguments, which costs tokens even if the stream then breaks off. */
  count(written: unknown): string {
    const piece = asText(written);
    this.#stream.alive(piece.length);
    return piece;
  }

  /** Keeps something that only the vendor can read, to send it back in the same place. */
  keep(vendor: object): void {
    this.slots.push({ kind: "opaque", vendor: vendor as JsonObject });
  }

  finish(seal?: () => string): ModelReply {
    const { stopReason, slots, usage } = this;
    if (!stopReason) throw interrupted(this.#endpoint.provider);
    const layout: Layout | undefined = slots.some((slot) => slot.vendor)
      ? { api: this.#endpoint.api, slots, ...seal && { seal: seal() } }
      : undefined;
    return {
      text: this.#text,
      toolCalls: stopReason === "refusal" ? [] : this.calls.map((call) => this.#parse(call)),
      stopReason,
      usage: usage && isChargeable(usage) ? withoutZeros(usage) : this.#estimateUsage(),
      ...this.#identity,
      ...this.#citations.size && { citations: [...this.#citations.values()] },
      ...this.#thinking && { thinking: this.#thinking },
      ...layout && { native: layout as unknown as Json },
    };
  }

  #parse(written: DraftCall): ToolCall {
    const [id, name, json] = [written.id, written.name, written.json].map(asText);
    const call = { id, name: realName(this.#request.tools, name) };
    // A call that was cut off before its arguments is not a call without any.
    const mayBeCut = this.stopReason === "max_tokens" && written === this.calls.at(-1);
    const parsed = !mayBeCut && ["", "null"].includes(json.trim()) ? {} : parseJson(json);
    return isRecord(parsed)
      ? { ...call, arguments: parsed as JsonObject }
      : { ...call, arguments: {}, malformed: json };
  }

  /** Zeros would let a run slip under every budget. */
  #estimateUsage(): ModelReply["usage"] {
    this.#endpoint.warn(`${this.#endpoint.provider} reports no usage, so its tokens are estimated.`);
    const calls = this.calls.map(({ name, json }) => asText(name) + asText(json));
    const output = this.#thinking + this.#text + calls.join("");
    const inputTokens = estimateInputTokens(this.#request);
    return { inputTokens, outputTokens: estimateTextTokens(output), cachedTokens: 0 };
  }
}

function isChargeable({ inputTokens, outputTokens, serviceTier: _tier, ...others }: ReplyUsage): boolean {
  return [inputTokens, outputTokens, ...Object.values(others).map((each) => each ?? 0)].every(isAmount);
}

function withoutZeros(usage: ReplyUsage): ReplyUsage {
  const { cacheWriteTokens, hourCacheWriteTokens, reasoningTokens, webSearches, ...always } = usage;
  return {
    ...always,
    ...cacheWriteTokens && { cacheWriteTokens },
    ...hourCacheWriteTokens && { hourCacheWriteTokens },
    ...reasoningTokens && { reasoningTokens },
    ...webSearches && { webSearches },
  };
}
