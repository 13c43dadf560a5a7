import type { ModelInfo } from "../core/contracts/provider.ts";
import { costAt, USUAL_SEARCH_FEE } from "./prices.ts";

export type Describe = (model: string) => ModelInfo | Promise<ModelInfo>;

const NOTHING_KNOWN: ModelInfo = Object.freeze({});
const RETIRED = /\b(claude-(instant|2|3)|gemini-1\.\d)\b/;
const ENDING =
  /^((gpt-4o(-mini)?|claude-opus-4-5)(-[\d-]+)?|gemini-2\.0-flash.*|gemini-2\.5-flash|deepseek-chat)$/;

/** Default models that the catalogue lacks, from their vendors' price lists. */
const UNLISTED: ReadonlyMap<string, ModelInfo> = new Map([
  ["anthropic/claude-sonnet-5-6", {
    window: 1_000_000,
    maxOutputTokens: 128_000,
    cost: costAt({ input: 2, output: 10, cachedInput: 0.2, cacheWrite: 2.5 }),
  }],
]);

/** The catalogue has no limits on output. These spare older models a refusal, from which any other is learned. */
const OUTPUT_LIMITS: readonly (readonly [RegExp, number])[] = [
  [/^gpt-(3\.5|4$|4-|4o-2024-05)/, 4096],
  [/^(gemini-2\.0|deepseek-chat)/, 8192],
  [/^gpt-(4o|5[\d.]*-chat)/, 16_384],
];

/** Looks each model up once, and from then on answers without a promise. */
export function remembered(describe: Describe): Describe {
  const known = new Map<string, ModelInfo>();
  return (model) => {
    const keep = (info: ModelInfo): ModelInfo => (known.set(model, info), info);
    const info = known.get(model) ?? describe(model);
    return info instanceof Promise ? info.then(keep) : keep(info);
  };
}

/** Describes a host's models. The catalogue is slow to load, and a host that it lacks never loads it. */
export function describer(catalogueId: string | undefined): Describe {
  return catalogueId ? remembered((model) => lookUp(catalogueId, model)) : () => NOTHING_KNOWN;
}

async function lookUp(providerId: string, name: string): Promise<ModelInfo> {
  // Google also takes a model by its path, such as `publishers/google/models/NAME`.
  const model = providerId === "google" ? name.slice(name.lastIndexOf("/") + 1) : name;
  const { calcPrice } = await import("@pydantic/genai-prices");
  const found = calcPrice({}, model, { providerId });
  const retired = retirement(model, found?.model.deprecated);
  if (!found) return UNLISTED.get(`${providerId}/${model}`) ?? { retired };

  const maxOutputTokens = OUTPUT_LIMITS.find(([pattern]) => pattern.test(model))?.[1];
  const known = { window: found.model.context_window, maxOutputTokens, retired };
  if (found.model_price.input_mtok === undefined && !model.endsWith(":free")) return known;
  // With only this model to choose from, pricing a reply searches nothing.
  const provider = { ...found.provider, models: [found.model] };
  const searchFee = Number(found.model_price.web_searches_kcount) || USUAL_SEARCH_FEE;
  const cost: ModelInfo["cost"] = (used) => {
    const { inputTokens, outputTokens, cachedTokens, cacheWriteTokens = 0, webSearches = 0 } = used;
    const usage = {
      // The catalogue throws where a host reports more cached tokens than tokens.
      input_tokens: Math.max(inputTokens, cachedTokens + cacheWriteTokens),
      output_tokens: outputTokens,
      cache_read_tokens: cachedTokens,
      cache_write_tokens: cacheWriteTokens,
      cache_write_1h_tokens: Math.min(used.hourCacheWriteTokens ?? 0, cacheWriteTokens),
    };
    const priceContext = { service_tier: used.serviceTier ?? "default" };
    return calcPrice(usage, model, { provider, priceContext })!.total_price + webSearches * searchFee / 1000;
  };
  return { ...known, cost };
}

function retirement(model: string, deprecated: boolean | undefined): string | undefined {
  if (RETIRED.test(model)) return `${model} is retired: choose a current model.`;
  if (deprecated || ENDING.test(model)) {
    return `${model} is retired, or soon will be: choose a current model.`;
  }
}
