import type { BaseAnthropic } from "@anthropic-ai/sdk/client";
import type { Endpoint } from "../endpoint.ts";
import type { Send } from "../wire/protocol.ts";
import { CLIENT_OPTIONS, NO_KEY, sender, tokenCredentials } from "../wire/sdk.ts";

const OPTIONS = { ...CLIENT_OPTIONS, openTelemetry: false, streamIdleTimeout: null } as const;

export async function anthropicSender(endpoint: Endpoint): Promise<Send> {
  return sender(await createClient(endpoint), "/v1/messages", endpoint);
}

async function createClient({ apiKey, baseUrl, aws, gcp }: Endpoint): Promise<BaseAnthropic> {
  if (aws) {
    const { AnthropicBedrock } = await import("@anthropic-ai/bedrock-sdk");
    const options = {
      ...OPTIONS,
      apiKey: apiKey ?? null,
      awsRegion: aws.region,
      baseURL: baseUrl ?? `https://bedrock-runtime.${aws.region}.amazonaws.com`,
    };
    const { accessKey: awsAccessKey, secretKey: awsSecretKey, sessionToken: awsSessionToken } = aws;
    // With neither a key nor this pair, the SDK turns to AWS's own chain of credentials.
    return awsAccessKey && awsSecretKey
      ? new AnthropicBedrock({ ...options, awsAccessKey, awsSecretKey, awsSessionToken })
      : new AnthropicBedrock(options);
  }
  if (gcp) {
    const { AnthropicVertex } = await import("@anthropic-ai/vertex-sdk");
    return new AnthropicVertex({
      ...OPTIONS,
      projectId: gcp.project,
      region: gcp.location,
      baseURL: baseUrl ? `${withoutVersion(baseUrl)}/v1` : null,
      authClient: apiKey ? tokenCredentials(apiKey) : null,
    });
  }
  const { Anthropic } = await import("@anthropic-ai/sdk");
  return new Anthropic({ ...OPTIONS, apiKey: apiKey ?? NO_KEY, baseURL: withoutVersion(baseUrl!) });
}

/** People write the address with `/v1`, as for other hosts, and the SDK adds its own. */
function withoutVersion(baseUrl: string): string {
  return baseUrl.replace(/(\/v1)?\/*$/, "");
}
