import { OpenAI } from "openai/client";
import { type Endpoint, lacks } from "../endpoint.ts";
import type { Send } from "../wire/protocol.ts";
import { CLIENT_OPTIONS, NO_KEY, sender } from "../wire/sdk.ts";

export async function openaiSender(endpoint: Endpoint, path: string): Promise<Send> {
  const { provider, apiKey, getToken, baseUrl, aws } = endpoint;
  if (aws && !apiKey && !getToken) {
    throw lacks(provider, "a key for models other than Claude", ["AWS_BEARER_TOKEN_BEDROCK"]);
  }
  // Each of these that is left undefined is read from the environment.
  const options = { ...CLIENT_OPTIONS, apiKey: NO_KEY, organization: null, project: null, adminAPIKey: null };
  return await sender(new OpenAI({ ...options, baseURL: baseUrl }), path, endpoint);
}

/** Whether it is one of OpenAI's models that reason, and so refuse sampling settings. */
export function reasons(model: string): boolean {
  return /^(openai\.)?(o\d|gpt-([5-9]|[1-9]\d(?<!35)))/.test(model) && !model.includes("-chat");
}
