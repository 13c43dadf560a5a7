import type { RunResult, StopReason } from "../../../../mod.ts";
import type { HttpError } from "../../errors.ts";
import { frame } from "../../event_stream.ts";
import type { Dialect } from "../answer_stream.ts";
import { answerOf, openAiError } from "../replies.ts";
import type { ResponseRequest } from "./schemas.ts";

/** A message's id is this and its run's id. */
export const MESSAGE_PREFIX = "msg_";

const INCOMPLETE_REASONS: Readonly<Partial<Record<StopReason, string>>> = {
  max_iterations: "max_output_tokens",
  max_tokens: "max_output_tokens",
  refusal: "content_filter",
};

/** A run as a response of one message with one part, or as the events that build it. */
export class ResponsesDialect implements Dialect {
  readonly #head: object;
  readonly #messageId: string;
  /** Where in the response the text goes. */
  readonly #place: object;
  #sequence = 0;
  #text = "";

  constructor(runId: string, { model, instructions, metadata }: ResponseRequest) {
    const created_at = Math.floor(Date.now() / 1000);
    this.#head = {
      id: `resp_${runId}`,
      object: "response",
      created_at,
      model,
      error: null,
      incomplete_details: null,
      instructions: instructions ?? null,
      metadata: metadata ?? null,
      // Clients require these. An agent's own settings and tools are not theirs to know.
      access_programs: null,
      temperature: null,
      top_p: null,
      tools: [],
      tool_choice: "auto",
      parallel_tool_calls: true,
    };
    this.#messageId = MESSAGE_PREFIX + runId;
    this.#place = { item_id: this.#messageId, output_index: 0, content_index: 0 };
  }

  whole(result: RunResult): object {
    return this.#response(result, answerOf(result));
  }

  start(): string {
    const response = { ...this.#head, status: "in_progress", output: [], usage: null };
    return this.#event("response.created", { response }) +
      this.#event("response.in_progress", { response }) +
      this.#event("response.output_item.added", { output_index: 0, item: this.#message("in_progress", []) }) +
      this.#event("response.content_part.added", { ...this.#place, part: partOf("") });
  }

  text(delta: string): string {
    this.#text += delta;
    return this.#event("response.output_text.delta", { ...this.#place, delta, logprobs: [] });
  }

  end(result: RunResult): string {
    const response = this.#response(result, this.#text);
    return this.#event("response.output_text.done", { ...this.#place, text: this.#text, logprobs: [] }) +
      this.#event("response.content_part.done", { ...this.#place, part: partOf(this.#text) }) +
      this.#event("response.output_item.done", { output_index: 0, item: response.output[0] }) +
      this.#event(`response.${response.status}`, { response });
  }

  /** OpenAI documents the fields at the top, and its clients read them under `error`. */
  error(error: HttpError): string {
    return this.#event("error", {
      code: error.code,
      message: error.message,
      param: null,
      ...openAiError(error),
    });
  }

  #response(result: RunResult, text: string): { status: string; output: object[]; [field: string]: unknown } {
    const reason = INCOMPLETE_REASONS[result.stopReason ?? "end_turn"];
    const status = reason ? "incomplete" : "completed";
    return {
      ...this.#head,
      status,
      incomplete_details: reason ? { reason } : null,
      output: [this.#message(status, [partOf(text)])],
      usage: usageOf(result),
    };
  }

  #message(status: string, content: object[]): object {
    return { type: "message", id: this.#messageId, role: "assistant", status, content };
  }

  #event(type: string, fields: object): string {
    return frame(type, { type, sequence_number: this.#sequence++, ...fields });
  }
}

function partOf(text: string): object {
  return { type: "output_text", text, annotations: [] };
}

function usageOf(
  { usage: { inputTokens, outputTokens, cachedTokens, cacheWriteTokens = 0, reasoningTokens = 0 } }:
    RunResult,
): object {
  return {
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
    input_tokens_details: { cached_tokens: cachedTokens, cache_write_tokens: cacheWriteTokens },
    output_tokens_details: { reasoning_tokens: reasoningTokens },
  };
}
