import type { ReplyUsage } from "../../core/contracts/provider.ts";
import type { Endpoint } from "../endpoint.ts";
import { asText, isAmount } from "../wire/json.ts";

/** What hosts add to OpenAI's usage. */
interface HostUsage {
  readonly cost?: number | { readonly total_cost?: number };
  readonly is_byok?: boolean;
  readonly cost_details?: { readonly upstream_inference_cost?: number | null };
  readonly cost_in_usd_ticks?: number;
}

const TICKS_PER_DOLLAR = 1e10;

/** What a host says of a reply's price: the tier that served it, and the dollars that it charged. */
export function chargeOf(
  endpoint: Endpoint,
  usage: object,
  serviceTier: string | null | undefined,
): Pick<ReplyUsage, "serviceTier" | "costUsd"> {
  const costUsd = dollarsOf(endpoint, usage);
  return { ...serviceTier && { serviceTier: asText(serviceTier) }, ...isAmount(costUsd) && { costUsd } };
}

/** A plain `cost` is in dollars at OpenRouter, and may be in any unit elsewhere. */
function dollarsOf({ provider, baseUrl = "" }: Endpoint, usage: HostUsage): number | undefined {
  const { cost, is_byok, cost_details, cost_in_usd_ticks } = usage;
  if (cost_in_usd_ticks) return cost_in_usd_ticks / TICKS_PER_DOLLAR;
  if (typeof cost !== "number") return provider === "perplexity" ? cost?.total_cost : undefined;
  if (provider !== "openrouter" && !baseUrl.startsWith("https://openrouter.ai/")) return undefined;
  // With the user's own key at the vendor, OpenRouter's charge is only its fee.
  return is_byok ? cost + (cost_details?.upstream_inference_cost ?? NaN) : cost;
}
