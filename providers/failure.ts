import {
  type ErrorCode,
  LLMProviderError,
  messageOf,
  type ProviderErrorOptions,
  TroupeError,
} from "../core/data/errors.ts";
import { asText } from "./wire/json.ts";

const RETRIED_STATUSES = new Set([408, 409, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529]);
const LONGEST_DETAIL = 600;

const BILLING =
  /insufficient_quota|credit.balance|insufficient.balance|billing_(error|hard_limit)|(spend|usage)\w{0,100}_limit_(exceeded|reached)/i;
const BAD_KEY = /API_KEY_INVALID|API key not valid/;
const OVERFLOW = new RegExp(
  [
    // Groq names the window where it refuses only the figure for the output.
    "(?<!is less than the .)context.(length|window|size|limit)",
    "(prompt|input) (is )?too long",
    "maximum (prompt|input) length",
    "(input|prompt) token count.{0,200}exceeds",
    "range of input length should be",
    "prompt exceeds max length",
    "reduce the length of the messages",
    "exceeded model token limit",
    "request_too_large",
  ].join("|"),
  "i",
);
const BAD_CALL =
  /tool_use_failed|(error parsing|failed to parse) tool call|invalid sequence as part of ToolUse/i;
const BAD_JSON = /json_validate_failed|output_parse_failed|failed to (generate|validate) JSON/i;
const NETWORK =
  /ECONN|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|UND_ERR|fetch failed|connection|sending request|socket|timed out/i;
const NO_CREDENTIALS = /(load|acquire|resolve|find)\b.{0,30}credentials|credential file|invalid_grant/i;

/** An error inside a stream has no status, so its type stands for one. */
const STATUS_OF_TYPE: readonly (readonly [RegExp, number])[] = [
  [/rate_limit|throttling|resource_exhausted/i, 429],
  [/authentication|permission|invalid_api_key/i, 401],
  [/timeout_error|deadline_exceeded/i, 408],
  [/invalid|validation|not_found|policy|content_filter|image|mismatch/i, 400],
];

/** The model wrote a tool call that its host could not parse. Asking again, with a hint, usually works. */
export class FumbledCallError extends LLMProviderError {
  constructor(message: string, status?: number) {
    super(message, { code: "provider_rejected", retryable: true, status });
  }
}

export function interrupted(provider: string, why = "ended before the reply was whole"): LLMProviderError {
  return new LLMProviderError(`The stream from ${provider} ${why}.`, {
    code: "stream_interrupted",
    retryable: true,
  });
}

/** What a host said in refusing a request. */
export interface Complaint {
  /** The HTTP status, or the one that an error inside a stream stands for. */
  readonly status: number;
  /** Its message, then the parameter and the code that it names. */
  readonly text: string;
  readonly overflow: boolean;
}

// Kept beside the errors, since an uncut text may hold a key and errors get printed.
const complaints = new WeakMap<object, Complaint>();

export function complaintOf(error: unknown): Complaint | undefined {
  return complaints.get(Object(error));
}

/** Classifies what a host said, in an error response or inside a stream. */
export function refusal(
  provider: string,
  body: unknown,
  status?: number,
  headers?: unknown,
): LLMProviderError {
  const target = status && status < 400 && URL.parse(headerOf(headers, "location") ?? "");
  if (target) {
    return new LLMProviderError(
      `${provider} redirects to ${target.origin}${target.pathname}. If you trust that address, make it the provider's.`,
      { code: "provider_rejected", status },
    );
  }
  const outer = Object(Array.isArray(body) ? body[0] : body);
  const error = outer.error ?? outer;
  const whole = JSON.stringify(error);
  const detail = detailOf(error);
  const message = `${provider} ${status ? `answered ${status}` : "reported an error"}: ${shorten(detail)}`;
  if (BAD_CALL.test(whole)) return new FumbledCallError(message, status);
  if (BAD_JSON.test(whole)) {
    return new LLMProviderError(message, { code: "provider_rejected", retryable: true, status });
  }

  const like = status ?? impliedStatus(error);
  const failure = new LLMProviderError(message, { status, ...classify(like, whole, headers) });
  const window = error.n_ctx && `context size ${asText(error.n_ctx)}`;
  const text = [detail, asText(error.code), window].filter(Boolean).join(" ");
  complaints.set(failure, { status: like, text, overflow: failure.overflow });
  return failure;
}

function detailOf(error: { message?: unknown; param?: unknown; metadata?: { raw?: unknown } }): string {
  if (typeof error.message !== "string") return asText(error);
  const { message, param, metadata } = error;
  // OpenRouter's own message is "Provider returned error".
  const cause = metadata?.raw ? `: ${asText(metadata.raw)}` : "";
  const named = param && typeof param === "string" && !message.includes(param) ? ` (${param})` : "";
  return message + cause + named;
}

function classify(status: number, body: string, headers: unknown): ProviderErrorOptions {
  if (status === 402 || BILLING.test(body)) return { code: "provider_quota" };
  if (status === 401 || status === 403 || BAD_KEY.test(body)) return { code: "provider_auth" };
  if (status !== 429 && OVERFLOW.test(body)) return { code: "provider_rejected", overflow: true };
  const advice = headerOf(headers, "x-should-retry");
  const retryable = advice === "true" || (advice !== "false" && RETRIED_STATUSES.has(status));
  return { code: codeOf(status), retryable, retryAfterMs: retryable ? retryAfter(headers, body) : undefined };
}

function codeOf(status: number): ErrorCode {
  if (status === 429) return "provider_rate_limit";
  if (status === 408) return "provider_timeout";
  return status < 500 && status !== 409 ? "provider_rejected" : "provider_unavailable";
}

/** Makes any error one of ours. None keeps its cause, since an SDK's error may hold the request and its key. */
export function asFailure(provider: string, error: unknown): TroupeError {
  if (error instanceof LLMProviderError && error.cause) {
    const { message, code, status, retryable, retryAfterMs, overflow } = error;
    return new LLMProviderError(message, { code, status, retryable, retryAfterMs, overflow });
  }
  if (error instanceof TroupeError) return error;
  const { status, statusCode, headers, error: body } = Object(error);
  const httpStatus = status ?? statusCode;
  if (typeof httpStatus === "number") {
    const message = messageOf(error).replace(`${httpStatus} `, "");
    return refusal(provider, typeof body === "object" && body ? body : { message }, httpStatus, headers);
  }
  const story = storyOf(error);
  const message = `The call to ${provider} failed: ${shorten(story)}`;
  if (NO_CREDENTIALS.test(story)) return new LLMProviderError(message, { code: "provider_auth" });
  return new LLMProviderError(message, { retryable: NETWORK.test(story) });
}

function impliedStatus(error: Record<string, unknown>): number {
  const code = Number(asText(error.code));
  if (code >= 400 && code < 600) return code;
  const type = [error.type, error.code, error.status].map(asText).join(" ");
  return STATUS_OF_TYPE.find(([pattern]) => pattern.test(type))?.[1] ?? 500;
}

function headerOf(headers: unknown, name: string): string | null | undefined {
  return headers instanceof Headers ? headers.get(name) : Object(headers)[name];
}

function retryAfter(headers: unknown, body: string): number | undefined {
  const header = (name: string): string => headerOf(headers, name) || "none";
  const waits = [
    Number(header("retry-after-ms")),
    Number(header("retry-after")) * 1000,
    Date.parse(header("retry-after")) - Date.now(),
    Number(/"retryDelay":"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  // No wait at all would spend every retry at once, so the usual backoff applies.
  return waits.find((wait) => wait > 0);
}

/** "Connection error." says little: the reason is a few causes down. */
function storyOf(error: unknown, depth = 0): string {
  const { cause, code } = Object(error);
  const message = messageOf(error).replace(/\.$/, "");
  const told = typeof code === "string" && !message.includes(code) ? `${message} (${code})` : message;
  return cause && depth < 3 ? `${told}: ${storyOf(cause, depth + 1)}` : told;
}

/** Cuts between words, as half a key would escape redaction. */
export function shorten(text: string): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length <= LONGEST_DETAIL ? line : `${line.slice(0, LONGEST_DETAIL).replace(/[^ ",]*$/, "")}…`;
}
