import type { ModelInfo, ModelRequest, ModelSettings, Provider } from "../contracts/provider.ts";
import { DEFAULTS } from "./defaults.ts";
import { type Message, partsOf } from "../data/message.ts";
import { Registry } from "./registry.ts";

/** A model whose provider has been found. */
export interface Model {
  /** As `provider/name`. */
  readonly id: string;
  readonly provider: Provider;
  readonly name: string;
  readonly settings: ModelSettings;
}

const USUAL_PROVIDER = "openai";

/** The providers, one of which serves the models that have no prefix. */
export class ProviderRegistry extends Registry<Provider> {
  #default = USUAL_PROVIDER;

  /** The provider of a model that has no prefix. */
  getDefault(): Provider {
    return this.get(this.#default);
  }

  /** Makes a registered provider the default. */
  setDefault(name: string): void {
    this.#default = this.get(name).name;
  }

  /** Makes `openai` the default again. */
  resetDefault(): void {
    this.#default = USUAL_PROVIDER;
  }
}

/** Splits an id at its first slash. A name with no prefix has a provider only where it says whose it is. */
export function splitModelId(id: string): { provider?: string; name: string } {
  const slash = id.indexOf("/");
  if (slash >= 0) return { provider: id.slice(0, slash), name: id.slice(slash + 1) };
  if (id.startsWith("gemini-")) return { provider: "google", name: id };
  return id.startsWith("claude-") ? { provider: "anthropic", name: id } : { name: id };
}

/** The tokens that thinking may take, or 0 where it is off. A budget alone turns it on. */
export function thinkingBudget({ extraParams, reasoningEffort }: ModelSettings): number {
  if (extraParams?.extended_thinking === false || reasoningEffort === "off") return 0;
  const budget = extraParams?.thinking_budget_tokens;
  if (typeof budget === "number") return budget;
  return extraParams?.extended_thinking ? DEFAULTS.model.thinkingBudgetTokens : 0;
}

/** Current models think unasked, and their thinking counts as output. */
const ROOM_TO_THINK = 32_000;
const ROOM_TO_THINK_HARD = 64_000;
/** The input is only estimated, and some hosts refuse a request whose input and output pass the window. */
const ESTIMATE_MARGIN = 1.25;

/** The least that a reply is given. A budget that has less left does not start the call. */
export function leastOutputAllowance(settings: ModelSettings): number {
  return settings.maxTokens ?? DEFAULTS.model.maxTokens + thinkingBudget(settings);
}

/** The most tokens that one reply may take: as written, or else room for thinking, as far as the model has it. */
export function outputAllowance(settings: ModelSettings, info: ModelInfo = {}, inputTokens = 0): number {
  if (settings.maxTokens !== undefined) return settings.maxTokens;
  const { window = Infinity, maxOutputTokens = Infinity } = info;
  const thinksHard = settings.reasoningEffort === "xhigh" || settings.reasoningEffort === "max";
  const wanted = thinksHard ? ROOM_TO_THINK_HARD : ROOM_TO_THINK;
  const windowLeft = window - Math.ceil(inputTokens * ESTIMATE_MARGIN);
  return Math.max(leastOutputAllowance(settings), Math.min(wanted, maxOutputTokens, windowLeft));
}

const TOKENS_PER_TURN = 4;
const TOKENS_PER_IMAGE = 1600;
const BASE64_PER_PDF_TOKEN = 50;

/** Guesses without a tokeniser: four ASCII characters make a token, and any other character makes one. */
export function estimateTextTokens(text: string): number {
  let quarters = 0;
  for (let index = 0; index < text.length; index++) quarters += text.charCodeAt(index) < 128 ? 1 : 4;
  return Math.ceil(quarters / 4);
}

export function estimateMessageTokens({ content, toolCalls }: Message): number {
  let tokens = TOKENS_PER_TURN + (toolCalls ? estimateTextTokens(JSON.stringify(toolCalls)) : 0);
  for (const part of partsOf(content)) {
    if (part.type === "text") tokens += estimateTextTokens(part.text);
    else if (part.type === "image") tokens += TOKENS_PER_IMAGE;
    else tokens += TOKENS_PER_IMAGE + Math.ceil(part.data.length / BASE64_PER_PDF_TOKEN);
  }
  return tokens;
}

/** Reads the whole request, so it is for the calls that have a budget or a rate limit to meet. */
export function estimateInputTokens(
  { system, messages, tools, outputSchema }: Pick<
    ModelRequest,
    "system" | "messages" | "tools" | "outputSchema"
  >,
): number {
  const fixed = estimateTextTokens(system + JSON.stringify([tools, outputSchema]));
  return messages.reduce((tokens, message) => tokens + estimateMessageTokens(message), fixed);
}
