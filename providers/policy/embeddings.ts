import type { ReplyStream } from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import { type Embed, estimateTokens, type Vector } from "../wire/embeddings.ts";
import type { Retrier } from "./retries.ts";

/** OpenAI takes 2,048 texts in a request and Gemini 100, but some servers take no more than this. */
const BATCH_SIZE = 32;

/** Embeds any number of texts. Each batch is one call, with its own retries and its place in the rate limits. */
export function inBatches(provider: string, embed: Embed, call: Retrier): Embed {
  return async (request, signal) => {
    const vectors: Vector[] = [];
    let inputTokens = 0;
    for (let start = 0; start < request.texts.length; start += BATCH_SIZE) {
      const texts = request.texts.slice(start, start + BATCH_SIZE);
      const batch = await call({
        async ask({ signal }) {
          const { vectors, inputTokens } = await embed({ ...request, texts }, signal);
          checkVectors(provider, vectors, texts.length);
          return { vectors, usage: { inputTokens, outputTokens: 0, cachedTokens: 0 } };
        },
        guessTokens: () => estimateTokens(texts),
        // Nothing is streamed, so silence is no sign of a stall.
        idleTimeoutMs: Infinity,
      }, unwatched(signal));
      vectors.push(...batch.vectors);
      inputTokens += batch.usage.inputTokens;
    }
    return { vectors, inputTokens };
  };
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
