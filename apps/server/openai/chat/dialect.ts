import type { RunResult, StopReason } from "../../../../mod.ts";
import { frame } from "../../event_stream.ts";
import type { Dialect } from "../answer_stream.ts";
import { answerOf, openAiError } from "../replies.ts";
import type { ChatRequest } from "./schemas.ts";

const FINISH_REASONS: Readonly<Record<StopReason, string>> = {
  end_turn: "stop",
  max_iterations: "length",
  max_tokens: "length",
  refusal: "content_filter",
};

/** A run as a chat completion, or as its chunks. */
export function chatDialect(runId: string, { model, stream_options }: ChatRequest): Dialect {
  const head = { id: `chatcmpl-${runId}`, created: Math.floor(Date.now() / 1000), model };
  const chunk = (fields: object): string =>
    frame(undefined, { ...head, object: "chat.completion.chunk", ...fields });
  const delta = (delta: object, finish_reason: string | null = null): string =>
    chunk({ choices: [{ index: 0, delta, finish_reason }] });

  return {
    whole(result): object {
      const message = { role: "assistant", content: answerOf(result), refusal: null };
      const choice = { index: 0, message, logprobs: null, finish_reason: finishReasonOf(result) };
      return { ...head, object: "chat.completion", choices: [choice], usage: usageOf(result) };
    },
    start: () => delta({ role: "assistant", content: "" }),
    text: (content) => delta({ content }),
    end(result): string {
      const usage = stream_options?.include_usage ? chunk({ choices: [], usage: usageOf(result) }) : "";
      return `${delta({}, finishReasonOf(result))}${usage}data: [DONE]\n\n`;
    },
    error: (error) => frame(undefined, openAiError(error)),
  };
}

function finishReasonOf({ stopReason }: RunResult): string {
  return FINISH_REASONS[stopReason ?? "end_turn"];
}

function usageOf({ usage: { inputTokens, outputTokens, cachedTokens } }: RunResult): object {
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
    prompt_tokens_details: { cached_tokens: cachedTokens },
  };
}
