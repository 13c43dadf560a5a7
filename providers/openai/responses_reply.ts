import type {
  Response,
  ResponseOutputItem,
  ResponseOutputMessage,
  ResponseStreamEvent,
} from "openai/resources/responses/responses";
import type { ModelReply, ModelRequest, ReplyStream } from "../../core/contracts/provider.ts";
import type { Endpoint } from "../endpoint.ts";
import { refusal } from "../failure.ts";
import { Draft } from "../wire/draft.ts";
import type { ReplyReader } from "../wire/protocol.ts";
import { chargeOf } from "./charge.ts";

/** Perplexity lists the pages that it found in an item of its own. */
interface SearchResults {
  readonly type: "search_results";
  readonly results?: readonly { url?: string; title?: string }[];
}

/** Deltas are only shown. The reply is made of whole items, which need no index to be put together. */
export class ResponsesReader implements ReplyReader<ResponseStreamEvent> {
  readonly #endpoint: Endpoint;
  readonly #draft: Draft;
  readonly #items: ResponseOutputItem[] = [];
  /** The item that is arriving. */
  #open: ResponseOutputItem | undefined;

  constructor(endpoint: Endpoint, request: ModelRequest, stream: ReplyStream) {
    this.#endpoint = endpoint;
    this.#draft = new Draft(endpoint, request, stream);
  }

  take(event: ResponseStreamEvent): boolean | void {
    switch (event.type) {
      case "response.output_text.delta":
      case "response.refusal.delta":
        return isCommentary(this.#open) ? this.#draft.think(event.delta) : this.#draft.say(event.delta);
      case "response.function_call_arguments.delta":
        if (this.#open?.type === "function_call") {
          this.#open.arguments = (this.#open.arguments ?? "") + this.#draft.count(event.delta);
        }
        return;
      case "response.output_item.added":
        return void (this.#open = event.item);
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        return this.#draft.think(event.delta);
      case "response.reasoning_summary_part.added":
        return this.#draft.think(event.summary_index ? "\n\n" : "");
      case "response.output_item.done":
        this.#open = undefined;
        return void this.#items.push(event.item);
      case "response.failed":
        throw refusal(this.#endpoint.provider, event.response.error ?? { message: "the response failed" });
      case "response.completed":
      case "response.incomplete":
        this.#end(event.response, event.type === "response.completed");
        return true;
    }
  }

  finish(): ModelReply {
    return this.#draft.finish();
  }

  #end({ id, model, output, usage, incomplete_details, service_tier }: Response, completed: boolean): void {
    const draft = this.#draft;
    draft.identify(model, id);
    if (!completed && this.#open?.type === "function_call") this.#items.push(this.#open);
    // An item's own event comes first, as only there is its encrypted reasoning sure to be final.
    const items = this.#items.length < (output?.length ?? 0) ? output : this.#items;
    const messages = items.filter((item) => item.type === "message");
    // Commentary is the answer only where the reply has nothing else.
    const hasMore = items.some((item) => item.type === "function_call") || !messages.every(isCommentary);
    const answers = messages.filter((message) => !(hasMore && isCommentary(message)));
    const parts = answers.flatMap(({ content }) => content);
    if (messages.length) draft.restate(parts.map(textOf).join(""));
    draft.slots.length = 0;
    for (const item of items) this.#place(item, answers);
    for (const part of parts) {
      const notes = part.type === "output_text" ? part.annotations ?? [] : [];
      for (const note of notes) if (note.type === "url_citation") draft.cite(note.url, note.title);
    }

    const refused = parts.some(({ type }) => type === "refusal") ||
      incomplete_details?.reason === "content_filter";
    draft.stopReason = refused ? "refusal" : completed ? "end_turn" : "max_tokens";
    if (!usage) return;
    draft.usage = {
      inputTokens: usage.input_tokens,
      outputTokens: usage.output_tokens,
      cachedTokens: usage.input_tokens_details?.cached_tokens ?? 0,
      cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens,
      reasoningTokens: usage.output_tokens_details?.reasoning_tokens,
      // Opening a page and finding words in it are free.
      webSearches:
        items.filter((item) =>
          item.type === "web_search_call" && (item.action?.type ?? "search") === "search"
        ).length,
      ...chargeOf(this.#endpoint, usage, service_tier),
    };
  }

  #place(item: ResponseOutputItem | SearchResults, answers: readonly ResponseOutputMessage[]): void {
    const draft = this.#draft;
    if (item.type === "search_results") {
      return item.results?.forEach(({ url, title }) => draft.cite(url, title));
    }
    // The API knows the item that followed some reasoning by its id.
    const link =
      item.id && draft.slots.some(({ kind, vendor }) => kind === "opaque" && vendor?.type !== "message")
        ? { id: item.id }
        : undefined;
    if (item.type === "function_call") draft.call(item.call_id, item.name, item.arguments, link);
    else if (item.type === "image_generation_call") draft.sayFile("image");
    else if (item.type === "message" && !answers.includes(item)) draft.keep({ ...item, id: link?.id });
    else if (item.type === "message") {
      const slot = draft.openText();
      slot.length = item.content.map(textOf).join("").length;
      if (link) slot.vendor = { ...link, status: "completed" };
      if (item.phase) slot.vendor = { ...slot.vendor, phase: item.phase };
    } else if (item.type !== "reasoning" || item.encrypted_content || item.content?.length) draft.keep(item);
  }
}

function isCommentary(item: ResponseOutputItem | undefined): boolean {
  return item?.type === "message" && item.phase === "commentary";
}

function textOf(part: { text?: string; refusal?: string }): string {
  return part.text ?? part.refusal ?? "";
}
