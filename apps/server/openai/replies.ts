import type { RunResult } from "../../../mod.ts";
import { answerIn } from "../../answer.ts";
import { type HttpError, unanswered } from "../errors.ts";

/**
 * The text of a run that completed, or whose answer was cut short, which these APIs have their own way to say.
 * Anything less is an error, so that no client takes it for the answer.
 */
export function answerOf(result: RunResult): string {
  if (result.status !== "completed" && !result.stopReason) throw unanswered(result);
  return answerIn(result);
}

/** An error where OpenAI's clients look for one. */
export function openAiError({ status, code, message }: HttpError): object {
  return {
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code },
  };
}
