import type { ModelRequest } from "../../core/contracts/provider.ts";
import { estimateInputTokens, leastOutputAllowance, outputAllowance } from "../../core/team/models.ts";
import type { Complaint } from "../failure.ts";
import type { Repair } from "./repair.ts";

const OUTPUT =
  /max_?(completion|output|new)?_?tokens|maximum tokens you requested|output tokens|in the (completion|output)/i;
/** Some hosts count the allowance against a limit on tokens per minute. */
const OVER_RATE = /request too large for/i;
const USUAL_LIMITS = [16_384, 8192, 4096];
/** Below this, a number in a complaint is more likely a status or an index. */
const SMALLEST_LIMIT = 1024;

const WINDOWS = [
  /(?:context.(?:length|window|size)|(?:prompt|input) length|token limit|tokens allowed)(?: is| of| is only)?[ :(]+(\d{4,})(?! ?\+)/i,
  /\d(?: tokens)? > (\d{4,})/,
  /input length should be \[1, ?(\d{4,})\]/,
];

/** The context window, where a refusal for overflow states it. */
export function statedWindow(text: string): number | undefined {
  const plain = withoutSeparators(text);
  return WINDOWS.map((pattern) => Number(pattern.exec(plain)?.[1])).find(Boolean);
}

/** Lowers a `max_tokens` that Troupe chose. One that the user wrote stands. */
export function outputLimit({ status, text, overflow }: Complaint, request: ModelRequest): Repair[] {
  const { settings, maxTokens } = request;
  if (settings.maxTokens !== undefined || status > 500) return [];
  if (!OVER_RATE.test(text) && (status === 429 || !OUTPUT.test(text))) return [];

  // The room that is left in a window, or in an account, differs from one request to the next.
  if (overflow || status === 402) {
    const window = overflow && statedWindow(text);
    const least = { ...capAt(leastOutputAllowance(settings)), maxOutputTokens: undefined, once: true };
    return [...window ? [fitInto(window)] : [], least].filter(({ apply }) =>
      apply(request).maxTokens < maxTokens
    );
  }
  const numbers = withoutSeparators(text).match(/(?<![\w-])\d+(?![\w-])/g) ?? [];
  const stated = Math.max(
    ...numbers.map(Number).filter((each) => each >= SMALLEST_LIMIT && each < maxTokens),
  );
  const limits = stated > 0 ? [stated, ...USUAL_LIMITS.filter((limit) => limit < stated)] : USUAL_LIMITS;
  return limits.filter((limit) => limit < maxTokens).map(capAt);
}

function capAt(limit: number): Repair {
  return {
    warning: `refuses a longer reply, so max_tokens is lowered to ${limit}.`,
    maxOutputTokens: limit,
    apply: (request) => lower(request, limit),
  };
}

function fitInto(window: number): Repair {
  return {
    warning: `has a window of ${window} tokens, so max_tokens is lowered to fit it.`,
    apply: (request) =>
      lower(request, outputAllowance(request.settings, { window }, estimateInputTokens(request))),
  };
}

function lower(request: ModelRequest, limit: number): ModelRequest {
  if (request.settings.maxTokens !== undefined) return request;
  return { ...request, maxTokens: Math.min(request.maxTokens, limit) };
}

function withoutSeparators(text: string): string {
  return text.replace(/(?<=\d),(?=\d{3}\b)/g, "");
}
