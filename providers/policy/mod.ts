import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { ModelReply, Provider, ProviderSettings } from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import { sleep } from "../../core/util/time.ts";
import { type Describe, remembered } from "../catalogue.ts";
import { asFailure } from "../failure.ts";
import { attempt } from "./attempt.ts";
import { limiterFor } from "./limiter.ts";

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

const bound = new WeakMap<Provider, ProviderSettings>();

/** Fixes a provider's settings, so that two names for one host share them, and the limits in them. */
export function bindSettings(provider: Provider, settings: ProviderSettings): void {
  bound.set(provider, settings);
}

/** Puts the one policy for retries, timeouts, rate limits and prices around a provider. */
export function withPolicy(
  provider: Provider,
  given: ProviderSettings | undefined,
  host: Pick<PluginHost, "secret">,
): Provider {
  const settings = bound.get(provider) ?? given ?? {};
  const { timeoutMs = 600_000, idleTimeoutMs = 120_000, maxRetries = 2 } = settings;
  const limiter = limiterFor(settings);

  return {
    name: provider.name,
    defaultModel: provider.defaultModel,
    missingSetup: () => provider.missingSetup?.(),
    describe: withPrices(provider, settings),
    async stream(request, stream) {
      if (request.settings.apiKey) host.secret(request.settings.apiKey);
      // Time in the limiter's queue is not taken from this.
      let leftMs = timeoutMs;
      for (let retries = 0;; retries++) {
        const release = limiter && await limiter.admit(request, stream.signal);
        const started = performance.now();
        let reply: ModelReply | undefined;
        let failure;
        try {
          return reply = await attempt(provider, request, stream, { leftMs, timeoutMs, idleTimeoutMs });
        } catch (error) {
          stream.signal.throwIfAborted();
          failure = asFailure(provider.name, error);
        } finally {
          release?.(reply?.usage);
        }
        if (!(failure instanceof LLMProviderError && failure.retryable) || retries >= maxRetries) {
          throw failure;
        }
        const delayMs = failure.retryAfterMs ?? backoff(retries);
        leftMs -= performance.now() - started + delayMs;
        if (leftMs <= 0) throw failure;
        stream.retrying({ code: failure.code, message: failure.message }, delayMs);
        await sleep(delayMs, stream.signal);
        stream.signal.throwIfAborted();
      }
    },
  };
}

/** Doubles each time, less up to half at random, so that runs which failed together retry apart. */
function backoff(retries: number): number {
  return Math.round(Math.min(FIRST_BACKOFF_MS * 2 ** retries, LONGEST_BACKOFF_MS) * (1 - Math.random() / 2));
}

function withPrices(provider: Provider, { prices = {} }: ProviderSettings): Describe {
  return remembered((model) => {
    const info = provider.describe?.(model) ?? {};
    if (!Object.hasOwn(prices, model)) return info;
    const { input, output } = prices[model];
    const cost = (usage: ModelReply["usage"]): number =>
      (usage.inputTokens * input + usage.outputTokens * output) / 1e6;
    return info instanceof Promise ? info.then((known) => ({ ...known, cost })) : { ...info, cost };
  });
}
