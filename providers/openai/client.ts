import { type Endpoint, lacks } from "../endpoint.ts";
import type { Send } from "../wire/protocol.ts";
import { clientOptions, sdkSender } from "../wire/sdk.ts";
import { bearer, fetchOrRefuse, headersFor, NO_KEY } from "../wire/send.ts";

/** OpenAI and Azure are asked through OpenAI's SDK. The hosts that only imitate them are spared its loading. */
export async function openaiSender(endpoint: Endpoint, path: string): Promise<Send> {
  const { provider, apiKey, getToken, baseUrl, aws } = endpoint;
  if (aws && !apiKey && !getToken) {
    throw lacks(provider, "a key for models other than Claude", ["AWS_BEARER_TOKEN_BEDROCK"]);
  }
  const key = { ...apiKey && bearer(apiKey) };
  if (provider === "openai" || provider === "azure") {
    const { OpenAI } = await import("openai/client");
    const client = new OpenAI({ ...clientOptions(endpoint), apiKey: NO_KEY, baseURL: baseUrl });
    return await sdkSender(endpoint, client, path, key);
  }
  // An address may have a query.
  const url = new URL(baseUrl!);
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  return async (body, signal) => {
    const headers = await headersFor(endpoint, { accept: "application/json", ...key });
    return await fetchOrRefuse(endpoint, url.href, { method: "POST", headers, body, signal });
  };
}

/** Whether it is one of OpenAI's models that reason, and so refuse sampling settings. */
export function reasons(model: string): boolean {
  return /^(openai\.)?(o\d|gpt-([5-9]|[1-9]\d(?<!35)))/.test(model) && !model.includes("-chat");
}
