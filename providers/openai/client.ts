import { OpenAI } from "openai/client";
import { type Endpoint, lacks } from "../endpoint.ts";
import type { Send } from "../wire/protocol.ts";
import { CLIENT_OPTIONS, NO_KEY, sender } from "../wire/sdk.ts";

export async function openaiSender(endpoint: Endpoint, path: string): Promise<Send> {
  const { apiKey, baseUrl, aws } = endpoint;
  // Each of these that is left undefined is read from the environment.
  const options = { ...CLIENT_OPTIONS, organization: null, project: null, adminAPIKey: null };
  if (!aws) {
    return sender(new OpenAI({ ...options, apiKey: apiKey ?? NO_KEY, baseURL: baseUrl }), path, endpoint);
  }

  if (!apiKey) {
    throw lacks(endpoint.provider, "a key for models other than Claude", ["AWS_BEARER_TOKEN_BEDROCK"]);
  }
  const { bedrock } = await import("openai/providers/bedrock");
  const provider = bedrock({ apiKey, region: aws.region, baseURL: baseUrl ?? null });
  return sender(new OpenAI({ ...options, provider }), path, endpoint);
}

/** Whether it is one of OpenAI's models that reason, and so refuse sampling settings. */
export function reasons(model: string): boolean {
  return /^(o\d|gpt-([5-9]|[1-9]\d(?<!35)))/.test(model) && !model.includes("-chat");
}
