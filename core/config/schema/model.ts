import { z } from "zod";
import { RANGES } from "../ranges.ts";
import { data, duration, number, text, textMap, traits, url } from "./values.ts";

const modelMap = z.object({
  litellm_model: text("The model, as provider/name. It wins over provider and model_name."),
  provider: text("A provider's name in any case, or an adapter's."),
  model_name: text("The model's name at its provider."),
  temperature: number(RANGES.temperature, "Sent only where it is written. Default: 0.7."),
  top_p: number(RANGES.topP, "Sent only where it is written. Default: 1."),
  top_k: number(RANGES.count, "Sent only where it is written."),
  max_tokens: number(
    RANGES.maxTokens,
    "The most tokens in a reply. Default: room for thinking and an answer, within the model's and the run's limits.",
  ),
  reasoning_effort: z.enum(["off", "minimal", "low", "medium", "high", "xhigh", "max"])
    .describe("How hard the model thinks. Default: the model's own."),
  tool_choice: text(
    "auto, none, required or a tool's name. The last two hold until the agent has called a tool.",
  ),
  extra_params: data(
    "stop_sequences, extended_thinking, thinking_budget_tokens and prompt_caching are translated for each " +
      "provider. Other keys join the request as they are.",
  ),
}).partial();

export function model(description: string): z.ZodType<ModelEntry> {
  return z.union([z.string(), modelMap]).describe(description).register(traits, { unset: "problem" });
}

const price = z.object({
  input: number(RANGES.dollars, "Dollars per million input tokens."),
  output: number(RANGES.dollars, "Dollars per million output tokens."),
  cached_input: number(RANGES.dollars, "Dollars per million tokens read from a cache. Default: input.")
    .optional(),
  cache_write: number(RANGES.dollars, "Dollars per million tokens written to a cache. Default: input.")
    .optional(),
  web_search: number(RANGES.dollars, "Dollars per thousand hosted searches.").optional(),
});

export const provider = z.object({
  base_url: url("The host's address."),
  headers: textMap("Sent with each request."),
  api_key_env: text("The variable that holds the key. A declared host without it gets no key.")
    .regex(/^[A-Za-z_]\w*$/, "Expected the name of a variable, such as LAB_KEY, and not its value."),
  api: z.enum(["chat", "responses", "anthropic", "gemini"]).describe("The protocol. Default: chat."),
  timeout_ms: number(RANGES.milliseconds, "For one call, its retries included. Default: 600000."),
  idle_timeout_ms: number(
    RANGES.milliseconds,
    "The longest silence in a stream. Default: 300000, and no limit from a reasoning_effort of high.",
  ),
  max_retries: number(RANGES.countOrZero, "Further attempts after a failed one. Default: 2."),
  outage_timeout: duration("How long a run in the background waits out an outage. Default: 1d."),
  max_concurrency: number(RANGES.count, "Calls in flight."),
  requests_per_minute: number(RANGES.count, "Calls started in a minute."),
  tokens_per_minute: number(RANGES.count, "Tokens in a minute."),
  prices: z.record(z.string(), price).describe("Prices, by model."),
  windows: z.record(z.string(), number(RANGES.count, "Tokens.")).describe("Context windows, by model."),
}).partial().register(traits, { unset: "warning" });

export type ProviderEntry = z.infer<typeof provider>;
export type ModelEntry = string | z.infer<typeof modelMap>;
