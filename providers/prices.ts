import type { ModelInfo, ModelPrices } from "../core/contracts/provider.ts";

type Cost = NonNullable<ModelInfo["cost"]>;

/** Dollars per thousand searches at Anthropic and OpenAI. A fee of 0 would let searches slip under a budget. */
export const USUAL_SEARCH_FEE = 10;

/** A write to Anthropic's one-hour cache costs this many times the price of input. */
const HOUR_CACHE_FACTOR = 2;

/** Prices a reply. `known` has the fee for searches, where the prices leave it out. */
export function costAt(prices: ModelPrices, known?: Cost): Cost {
  const { input, output, cachedInput = input, cacheWrite = input } = prices;
  const knownFee = known?.({ inputTokens: 0, outputTokens: 0, cachedTokens: 0, webSearches: 1000 });
  const searchFee = prices.webSearch ?? (knownFee || USUAL_SEARCH_FEE);
  const hourSurcharge = Math.max(0, HOUR_CACHE_FACTOR * input - cacheWrite);
  return (usage) => {
    const { inputTokens, outputTokens, cachedTokens, cacheWriteTokens = 0, webSearches = 0 } = usage;
    const uncached = Math.max(0, inputTokens - cachedTokens - cacheWriteTokens);
    const tokens = uncached * input + cachedTokens * cachedInput + cacheWriteTokens * cacheWrite +
      (usage.hourCacheWriteTokens ?? 0) * hourSurcharge + outputTokens * output;
    return tokens / 1e6 + webSearches * searchFee / 1000;
  };
}
