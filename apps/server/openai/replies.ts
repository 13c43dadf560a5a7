import type { RunResult, StopReason } from "../../../mod.ts";
import { type HttpError, unanswered } from "../errors.ts";

const FINISH_REASONS: Readonly<Record<StopReason, string>> = {
  end_turn: "stop",
  max_iterations: "length",
  max_tokens: "length",
  refusal: "content_filter",
};

/** The fields that a completion and each of its chunks start with. */
export function headOf(object: string, runId: string, model: string): object {
  return { id: `chatcmpl-${runId}`, object, created: Math.floor(Date.now() / 1000), model };
}

/** The text of a run that completed. Anything less is an error, so that no client takes it for the answer. */
export function answerOf(result: RunResult): string {
  if (result.status !== "completed") throw unanswered(result);
  // A workflow of functions says nothing, and leaves its work in the variables.
  return result.content || (Object.keys(result.variables).length ? JSON.stringify(result.variables) : "");
}

export function finishReasonOf({ stopReason }: RunResult): string {
  return FINISH_REASONS[stopReason ?? "end_turn"];
}

export function usageOf({ usage: { inputTokens, outputTokens, cachedTokens } }: RunResult): object {
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
    prompt_tokens_details: { cached_tokens: cachedTokens },
  };
}

/** An error where OpenAI's clients look for one. */
export function openAiError({ status, code, message }: HttpError): object {
  return {
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code },
  };
}
