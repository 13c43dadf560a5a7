import type { ProviderSettings, ReplyStream } from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import type { TokenUsage } from "../../core/data/result.ts";
import { sleep } from "../../core/util/time.ts";
import { asFailure } from "../failure.ts";
import { attempt } from "./attempt.ts";
import type { Limiter } from "./limiter.ts";

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

/** One request to a provider, for a reply or for embeddings. */
interface Call<Reply> {
  /** Makes one attempt. */
  readonly ask: (stream: ReplyStream) => Promise<Reply>;
  /** What it counts as under `tokens_per_minute`, until its usage is known. */
  readonly guessTokens: () => number;
  readonly idleTimeoutMs: number;
  /** A 429 is then about that key's account, and must not slow the others' calls. */
  readonly hasOwnKey: boolean;
}

export type Retrier = <Reply extends { readonly usage: TokenUsage }>(
  call: Call<Reply>,
  stream: ReplyStream,
) => Promise<Reply>;

/** Makes calls within a provider's rate limits and timeouts, and again where a failure may pass. */
export function retrier(
  provider: string,
  settings: ProviderSettings,
  warn: (message: string) => void,
  limiter: Limiter | undefined,
): Retrier {
  const { timeoutMs = 600_000, maxRetries = 2 } = settings;

  return async ({ ask, guessTokens, idleTimeoutMs, hasOwnKey }, stream) => {
    // Time in the limiter's queue is not taken from this.
    let leftMs = timeoutMs;
    for (let retries = 0;; retries++) {
      const release = limiter && await limiter.admit(guessTokens, stream.signal);
      const started = performance.now();
      let reply;
      let failure;
      try {
        return reply = await attempt(provider, ask, stream, { leftMs, timeoutMs, idleTimeoutMs }, warn);
      } catch (error) {
        stream.signal.throwIfAborted();
        failure = asFailure(provider, error);
        if (failure.code === "provider_rate_limit" && !hasOwnKey) limiter?.pause(failure as LLMProviderError);
      } finally {
        release?.(reply?.usage);
      }
      if (!(failure instanceof LLMProviderError && failure.retryable) || retries >= maxRetries) throw failure;
      const delayMs = failure.retryAfterMs || backoff(retries);
      leftMs -= performance.now() - started + delayMs;
      if (leftMs <= 0) throw failure;
      await stream.retrying({ code: failure.code, message: failure.message }, delayMs);
      await sleep(delayMs, stream.signal);
      stream.signal.throwIfAborted();
    }
  };
}

/** Doubles each time, less up to half at random, so that runs which failed together retry apart. */
function backoff(retries: number): number {
  return Math.round(Math.min(FIRST_BACKOFF_MS * 2 ** retries, LONGEST_BACKOFF_MS) * (1 - Math.random() / 2));
}
