import type { ReplyStream } from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import type { TokenUsage } from "../../core/data/result.ts";
import { complaintOf } from "../failure.ts";
import { blamesRequest } from "../repair/repair.ts";
import { type Embed, estimateTokens, type Vector } from "../wire/embeddings.ts";
import { isAmount } from "../wire/json.ts";
import type { Retrier } from "./retries.ts";

interface Batch {
  readonly vectors: readonly Vector[];
  readonly usage: TokenUsage;
}

/** OpenAI takes 2,048 texts in a request and Gemini 100, but some servers take no more than this. */
const BATCH_SIZE = 32;
const TOO_MANY = /batch.?size|too many (inputs|texts|instances)/i;

/** Embeds any number of texts. Each batch is one call, with its own retries and its place in the rate limits. */
export function inBatches(provider: string, embed: Embed, call: Retrier): Embed {
  /** For the models whose host has refused a larger batch. */
  const sizes = new Map<string, number>();

  function embedBatch(request: Parameters<Embed>[0], signal: AbortSignal): Promise<Batch> {
    return call({
      async ask({ signal }) {
        const { vectors, inputTokens: stated } = await embed(request, signal);
        checkVectors(provider, vectors, request.texts.length);
        const inputTokens = isAmount(stated) ? stated : estimateTokens(request.texts);
        return { vectors, usage: { inputTokens, outputTokens: 0, cachedTokens: 0 } };
      },
      guessTokens: () => estimateTokens(request.texts),
      // Nothing is streamed, so silence is no sign of a stall.
      idleTimeoutMs: Infinity,
      hasOwnKey: Boolean(request.settings.apiKey),
    }, unwatched(signal));
  }

  return async (request, signal) => {
    const vectors: Vector[] = [];
    let inputTokens = 0;
    while (vectors.length < request.texts.length) {
      const size = sizes.get(request.model) ?? BATCH_SIZE;
      const texts = request.texts.slice(vectors.length, vectors.length + size);
      try {
        const batch = await embedBatch({ ...request, texts }, signal);
        vectors.push(...batch.vectors);
        inputTokens += batch.usage.inputTokens;
      } catch (error) {
        const smaller = smallerSize(error, texts.length);
        if (!smaller) throw error;
        sizes.set(request.model, smaller);
      }
    }
    return { vectors, inputTokens };
  };
}

/** Where a batch was refused for its size: the size that the host names, or else half. Otherwise 0. */
function smallerSize(error: unknown, refused: number): number {
  const complaint = complaintOf(error);
  if (!complaint || !blamesRequest(complaint) || !TOO_MANY.test(complaint.text)) return 0;
  const numbers = complaint.text.match(/(?<![\w-])\d+\b/g)?.map(Number) ?? [];
  return Math.max(0, ...numbers.filter((number) => number < refused)) || Math.floor(refused / 2);
}

function unwatched(signal: AbortSignal): ReplyStream {
  return { signal, text() {}, thinking() {}, alive() {}, retrying() {} };
}

/** A wrong vector would be cached, and spoil every later search. */
function checkVectors(provider: string, vectors: readonly Vector[], count: number): void {
  const isSound = (vector: Vector): boolean =>
    vector?.length > 0 && vector.length === vectors[0].length && vector.every?.(Number.isFinite);
  if (Array.isArray(vectors) && vectors.length === count && vectors.every(isSound)) return;
  throw new LLMProviderError(`${provider} did not answer with one vector of numbers for each text.`);
}
