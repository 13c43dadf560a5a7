import type { RunResult } from "../../../mod.ts";
import { type HttpError, unanswered } from "../errors.ts";

/** The text of a run that completed. Anything less is an error, so that no client takes it for the answer. */
export function answerOf(result: RunResult): string {
  if (result.status !== "completed") throw unanswered(result);
  // A workflow of functions says nothing, and leaves its work in the variables.
  return result.content || (Object.keys(result.variables).length ? JSON.stringify(result.variables) : "");
}

/** An error where OpenAI's clients look for one. */
export function openAiError({ status, code, message }: HttpError): object {
  return {
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code },
  };
}
