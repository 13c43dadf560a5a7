import type { PluginHost } from "../../core/contracts/plugin.ts";
import type {
  ModelInfo,
  ModelRequest,
  ModelSettings,
  Provider,
  ProviderSettings,
} from "../../core/contracts/provider.ts";
import { ConfigurationError, messageOf } from "../../core/data/errors.ts";
import { estimateInputTokens, leastOutputAllowance } from "../../core/team/models.ts";
import { parseDuration } from "../../core/util/duration.ts";
import { type Describe, remembered } from "../catalogue.ts";
import { costAt } from "../prices.ts";
import { withRepairs } from "../repair/mod.ts";
import { effortOf } from "../wire/settings.ts";
import { inBatches } from "./embeddings.ts";
import type { Limiters } from "./limiters.ts";
import { retrier } from "./retries.ts";

const IDLE_TIMEOUT_MS = 300_000;
const OUTAGE_TIMEOUT = "1d";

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
  limiters?: Limiters,
): Provider {
  const settings = bound.get(provider) ?? given ?? {};
  const warn = (message: string): void => host.warn(message);
  const call = retrier(provider.name, settings, warn, limiters?.of(provider.name, settings));
  const embed = provider.embed && inBatches(provider.name, provider.embed.bind(provider), call);

  return withRepairs(warn, {
    name: provider.name,
    defaultModel: provider.defaultModel,
    outageTimeout: outageTimeoutOf(provider, settings),
    missingSetup: () => provider.missingSetup?.(),
    describe: withDeclared(provider, settings),
    stream(request, stream) {
      if (request.settings.apiKey) host.secret(request.settings.apiKey);
      return call({
        ask: (inner) => provider.stream(request, inner),
        guessTokens: () => guessTokens(request),
        idleTimeoutMs: settings.idleTimeoutMs ?? usualIdleTimeout(request.settings),
        hasOwnKey: Boolean(request.settings.apiKey),
      }, stream);
    },
    ...embed && { embed },
  });
}

/** A mistake in it must show now, and not in the first outage. */
function outageTimeoutOf({ name, outageTimeout: own }: Provider, settings: ProviderSettings): number {
  try {
    return parseDuration(settings.outageTimeout ?? own ?? OUTAGE_TIMEOUT);
  } catch (error) {
    throw new ConfigurationError([{
      path: ["providers", name, "outage_timeout"],
      message: messageOf(error),
    }]);
  }
}

/** Few replies use the room that an unwritten `max_tokens` leaves, and holding it all would let few calls in. */
function guessTokens(request: ModelRequest): number {
  return estimateInputTokens(request) + Math.min(request.maxTokens, leastOutputAllowance(request.settings));
}

/** Some hosts send nothing while a model thinks, and a second attempt would pay for the same thinking again. */
function usualIdleTimeout(settings: ModelSettings): number {
  return ["high", "xhigh", "max"].includes(effortOf(settings) ?? "") ? Infinity : IDLE_TIMEOUT_MS;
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
