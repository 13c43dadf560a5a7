// A chat page shows an error's text as it is, to a customer.
import type { RunResult } from "../../mod.ts";
import { inPlainWords } from "../view/failures.ts";

/** Why a stream ends with no answer. */
export interface Failure {
  readonly code: string;
  readonly message: string;
}

const NOT_SENT = "This message could not be sent. Please reload the page, and try again.";
const AWAY = inPlainWords({ code: "store_failed", message: "" }).message;

/** For the refusals whose own words are about keys, routes or the server. */
const REFUSALS: Readonly<Record<string, string>> = {
  unauthorized: "Please sign in, and then send your message again.",
  not_found: "This chat is not available.",
  too_many_runs: "We are very busy just now. Please try again in a moment.",
  invalid_json: NOT_SENT,
  unsupported_media_type: NOT_SENT,
  unavailable: AWAY,
  internal: inPlainWords({ code: "internal", message: "" }).message,
};

export function refusalInChat({ code, message, status }: Failure & { readonly status: number }): string {
  return REFUSALS[code] ?? (status === 503 ? AWAY : message);
}

/** A failure's own message may quote a vendor's JSON, so even an operator's chat has that only as metadata. */
export function errorInChat({ status, error, stopReason, content }: RunResult): Failure | undefined {
  if (stopReason === "refusal" && (status === "failed" || !content)) {
    return { code: "refusal", message: "Sorry, this is not something that we can help with." };
  }
  return status === "failed" ? inPlainWords(error!) : undefined;
}
