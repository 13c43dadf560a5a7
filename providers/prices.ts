import type { ModelInfo, ModelPrices } from "../core/contracts/provider.ts";

type Cost = NonNullable<ModelInfo["cost"]>;

/** Dollars per thousand searches at Anthropic and OpenAI. A fee of 0 would let searches slip under a budget. */
export const USUAL_SEARCH_FEE = 10;

/** Prices a reply. `known` has the fee for searches, where the prices leave it out. */
export function costAt(prices: ModelPrices, known?: Cost): Cost {
  const { input, output, cachedInput = input, cacheWrite = input } = prices;
  const knownFee = known?.({ inputTokens: 0, outputTokens: 0, cachedTokens: 0, webSearches: 1000 });
  const searchFee = prices.webSearch ?? (knownFee || USUAL_SEARCH_FEE);
  return ({ inputTokens, outputTokens, cachedTokens, cacheWriteTokens = 0, webSearches = 0 }) => {
    const uncached = Math.max(0, inputTokens - cachedTokens - cacheWriteTokens);
    const tokens = uncached * input + cachedTokens * cachedInput + cacheWriteTokens * cacheWrite +
      outputTokens * output;
    return tokens / 1e6 + webSearches * searchFee / 1000;
  };
}
