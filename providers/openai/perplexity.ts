// Perplexity's Agent API is Responses with some fields of its own, and it refuses any that it does not know.
import type { ModelRequest } from "../../core/contracts/provider.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Fields } from "../wire/json.ts";
import { searchOf, type SearchSettings } from "../web_search.ts";

/** Of the Sonar models one is left. The others' depths of research are now presets. */
const PRESETS = new Map([
  ["sonar-pro", "low"],
  ["sonar-reasoning", "low"],
  ["sonar-reasoning-pro", "low"],
  ["sonar-deep-research", "medium"],
]);

/** The fields that take the place of OpenAI's. */
export function perplexityFields({ model }: Endpoint, { reasoning, text }: Fields): Fields {
  const { effort } = Object(reasoning);
  const { type, ...json_schema } = Object(text).format ?? {};
  return {
    // Left to itself, a preset may choose another vendor's model.
    model: isSonar(model) ? "perplexity/sonar" : model,
    preset: PRESETS.get(model),
    include: undefined,
    reasoning: effort && { effort },
    text: undefined,
    response_format: type && { type, json_schema },
  };
}

/** Sonar is chosen for its searches, which it makes only where it is given the tool. */
export function perplexitySearch({ model }: Endpoint, { tools }: ModelRequest): Fields[] {
  const search: SearchSettings | undefined = searchOf(tools) ?? (isSonar(model) ? {} : undefined);
  if (!search) return [];
  const { allowed_domains = [], blocked_domains = [], user_location } = search;
  const domains = [...allowed_domains, ...blocked_domains.map((domain) => `-${domain}`)];
  return [{
    type: "web_search",
    filters: domains.length ? { search_domain_filter: domains } : undefined,
    user_location: user_location && { ...user_location, type: undefined, timezone: undefined },
  }];
}

function isSonar(model: string): boolean {
  return model === "sonar" || PRESETS.has(model);
}
