import type { ModelSettings } from "../../core/contracts/provider.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { thinkingBudget } from "../../core/team/models.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Fields } from "./json.ts";

const TRANSLATED = ["stop_sequences", "extended_thinking", "thinking_budget_tokens", "prompt_caching"];

/** The extra parameters that no protocol translates. */
export function passedThrough({ extraParams }: ModelSettings): JsonObject {
  return Object.fromEntries(Object.entries(extraParams ?? {}).filter(([key]) => !TRANSLATED.includes(key)));
}

/** The sampling settings that the user wrote. Those that the API refuses are dropped, with a warning. */
export function sampling(endpoint: Endpoint, settings: ModelSettings, refused: readonly string[]): Fields {
  const stop = [settings.extraParams?.stop_sequences ?? []].flat();
  const written: Fields = {
    temperature: settings.temperature,
    top_p: settings.topP,
    top_k: settings.topK ?? undefined,
    stop_sequences: stop.length ? stop : undefined,
  };
  for (const key of refused) {
    if (written[key] === undefined) continue;
    written[key] = undefined;
    endpoint.warn(`${endpoint.provider}/${endpoint.model} does not accept ${key}, so it is not sent.`);
  }
  return written;
}

export type Effort = NonNullable<ModelSettings["reasoningEffort"]>;

const BUDGETS: Record<Effort, number> = {
  off: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 24_576,
};

/** How hard to think, for the models that take a level. Undefined leaves it to the model. */
export function effortOf(settings: ModelSettings): Effort | undefined {
  if (settings.reasoningEffort) return settings.reasoningEffort;
  if (settings.extraParams?.extended_thinking === false) return "off";
  const budget = thinkingBudget(settings);
  if (!budget) return undefined;
  return budget < 4096 ? "low" : budget < 16_384 ? "medium" : "high";
}

/** The same for the older models, which take a budget of tokens. */
export function budgetOf(settings: ModelSettings): number {
  return thinkingBudget(settings) || BUDGETS[settings.reasoningEffort ?? "off"];
}
