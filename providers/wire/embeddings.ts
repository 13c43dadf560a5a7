import type { Provider } from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import { estimateTextTokens } from "../../core/team/models.ts";
import { isRecord } from "../../core/util/json.ts";
import type { Endpoint } from "../endpoint.ts";
import { asFailure, interrupted, refusal } from "../failure.ts";

export type Embed = NonNullable<Provider["embed"]>;
export type Vector = readonly number[] | Float32Array;

export function estimateTokens(texts: readonly string[]): number {
  return texts.reduce((tokens, text) => tokens + estimateTextTokens(text), 0);
}

/** Reads a reply that comes whole, as JSON. `read` may trust its API's types. */
export async function readWhole<Reply>(
  { provider }: Endpoint,
  sent: Promise<Response>,
  read: (reply: Reply) => Awaited<ReturnType<Embed>>,
): ReturnType<Embed> {
  const response = await sent.catch((error) => {
    throw asFailure(provider, error);
  });
  const reply = await response.json().catch((error) => {
    if (!(error instanceof SyntaxError)) throw interrupted(provider);
  });
  const mistake = `${provider} did not answer with embeddings: check its base_url and its api.`;
  if (!isRecord(reply)) throw new LLMProviderError(mistake);
  if (reply.error) throw refusal(provider, reply);
  try {
    return read(reply as Reply);
  } catch {
    throw new LLMProviderError(mistake);
  }
}
