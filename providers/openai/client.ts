import { type Endpoint, lacks } from "../endpoint.ts";
import type { Send } from "../wire/protocol.ts";
import { bearer, fixedSender } from "../wire/send.ts";

/** OpenAI's SDK would only join the address and the key, and loading it takes a fifth of a cold start. */
export function openaiSender(endpoint: Endpoint, path: string): Send {
  const { provider, apiKey, getToken, baseUrl, aws } = endpoint;
  if (aws && !apiKey && !getToken) {
    throw lacks(provider, "a key for models other than Claude", ["AWS_BEARER_TOKEN_BEDROCK"]);
  }
  // An address may have a query, such as Azure's api-version.
  const url = new URL(baseUrl!);
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  return fixedSender(endpoint, url.href, { accept: "application/json", ...apiKey && bearer(apiKey) });
}

/** Whether it is one of OpenAI's models that reason, and so refuse sampling settings. */
export function reasons(model: string): boolean {
  return /^(openai\.)?(o\d|gpt-([5-9]|[1-9]\d(?<!35)))/.test(model) && !model.includes("-chat");
}
