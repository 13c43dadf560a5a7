import type { PluginHost } from "../../core/contracts/plugin.ts";
import type {
  ModelInfo,
  ModelReply,
  ModelSettings,
  Provider,
  ProviderSettings,
} from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import { sleep } from "../../core/util/time.ts";
import { type Describe, remembered } from "../catalogue.ts";
import { asFailure } from "../failure.ts";
import { costAt } from "../prices.ts";
import { withRepairs } from "../repair/mod.ts";
import { effortOf } from "../wire/settings.ts";
import { attempt } from "./attempt.ts";
import { limiterFor } from "./limiter.ts";

const IDLE_TIMEOUT_MS = 300_000;
const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

const bound = new WeakMap<Provider, ProviderSettings>();

/** Fixes a provider's settings, so that two names for one host share them, and the limits in them. */
export function bindSettings(provider: Provider, settings: ProviderSettings): void {
  bound.set(provider, settings);
}

/** Puts the one policy for repairs, retries, timeouts, rate limits and prices around a provider. */
export function withPolicy(
  provider: Provider,
  given: ProviderSettings | undefined,
  host: Pick<PluginHost, "secret" | "warn">,
): Provider {
  const settings = bound.get(provider) ?? given ?? {};
  const { timeoutMs = 600_000, maxRetries = 2 } = settings;
  const limiter = limiterFor(settings);
  const warn = (message: string): void => host.warn(message);

  return withRepairs(warn, {
    name: provider.name,
    defaultModel: provider.defaultModel,
    missingSetup: () => provider.missingSetup?.(),
    describe: withDeclared(provider, settings),
    async stream(request, stream) {
      if (request.settings.apiKey) host.secret(request.settings.apiKey);
      const idleTimeoutMs = settings.idleTimeoutMs ?? usualIdleTimeout(request.settings);
      // Time in the limiter's queue is not taken from this.
      let leftMs = timeoutMs;
      for (let retries = 0;; retries++) {
        const release = limiter && await limiter.admit(request, stream.signal);
        const started = performance.now();
        let reply: ModelReply | undefined;
        let failure;
        try {
          return reply = await attempt(provider, request, stream, { leftMs, timeoutMs, idleTimeoutMs }, warn);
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
        await stream.retrying({ code: failure.code, message: failure.message }, delayMs);
        await sleep(delayMs, stream.signal);
        stream.signal.throwIfAborted();
      }
    },
  });
}

/** Some hosts send nothing while a model thinks, and a second attempt would pay for the same thinking again. */
function usualIdleTimeout(settings: ModelSettings): number {
  return ["high", "xhigh", "max"].includes(effortOf(settings) ?? "") ? Infinity : IDLE_TIMEOUT_MS;
}

/** Doubles each time, less up to half at random, so that runs which failed together retry apart. */
function backoff(retries: number): number {
  return Math.round(Math.min(FIRST_BACKOFF_MS * 2 ** retries, LONGEST_BACKOFF_MS) * (1 - Math.random() / 2));
}

/** Lays the config's prices and windows over what the provider knows. */
function withDeclared(provider: Provider, { prices = {}, windows = {} }: ProviderSettings): Describe {
  return remembered((model) => {
    const info = provider.describe?.(model) ?? {};
    const [priced, sized] = [Object.hasOwn(prices, model), Object.hasOwn(windows, model)];
    if (!priced && !sized) return info;
    const declare = (known: ModelInfo): ModelInfo => ({
      ...known,
      ...priced && { cost: costAt(prices[model], known.cost) },
      ...sized && { window: windows[model] },
    });
    return info instanceof Promise ? info.then(declare) : declare(info);
  });
}
