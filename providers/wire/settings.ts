import type { ModelSettings } from "../../core/contracts/provider.ts";
import type { JsonObject } from "../../core/util/json.ts";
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

/** Newer models take a level of effort where older ones took a budget of tokens. */
export function effortFor(budget: number): "low" | "medium" | "high" {
  return budget < 4096 ? "low" : budget < 16_384 ? "medium" : "high";
}
