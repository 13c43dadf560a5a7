import type { BaseAnthropic } from "@anthropic-ai/sdk/client";
import type { Endpoint } from "../endpoint.ts";
import { notInstalled } from "../peers.ts";
import type { Send } from "../wire/protocol.ts";
import { clientOptions, sdkSender } from "../wire/sdk.ts";
import { bearer, NO_KEY } from "../wire/send.ts";

/** Keeps Vertex's SDK from looking for credentials, where the request brings its own token. */
const NO_CREDENTIALS = { getRequestHeaders: (): Promise<Headers> => Promise.resolve(new Headers()) };

export async function anthropicSender(endpoint: Endpoint): Promise<Send> {
  const { provider, apiKey } = endpoint;
  // Azure takes only an Entra ID token as a bearer.
  const key = apiKey && (provider === "azure" ? { "x-api-key": apiKey } : bearer(apiKey));
  return await sdkSender(endpoint, await createClient(endpoint), "/v1/messages", { ...key });
}

/** A cloud has an SDK of its own, which addresses and signs each request. */
async function createClient(endpoint: Endpoint): Promise<BaseAnthropic> {
  const { apiKey, getToken, baseUrl, aws, gcp } = endpoint;
  const hasToken = Boolean(apiKey ?? getToken);
  const common = { ...clientOptions(endpoint), streamIdleTimeout: null, openTelemetry: false } as const;
  if (aws) {
    const { AnthropicBedrock } = await import(/* turbopackOptional: true */ "@anthropic-ai/bedrock-sdk")
      .catch(notInstalled("Claude on Bedrock", "@anthropic-ai/bedrock-sdk"));
    const options = {
      ...common,
      apiKey: hasToken ? NO_KEY : null,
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
    const { AnthropicVertex } = await import(/* turbopackOptional: true */ "@anthropic-ai/vertex-sdk")
      .catch(notInstalled("Claude on Vertex AI", "@anthropic-ai/vertex-sdk"));
    return new AnthropicVertex({
      ...common,
      projectId: gcp.project,
      region: gcp.location,
      baseURL: baseUrl ? `${withoutVersion(baseUrl)}/v1` : null,
      authClient: hasToken ? NO_CREDENTIALS as never : null,
    });
  }
  const { Anthropic } = await import("@anthropic-ai/sdk/client");
  return new Anthropic({ ...common, apiKey: NO_KEY, baseURL: withoutVersion(baseUrl!) });
}

/** People write the address with `/v1`, as for other hosts, and the SDK adds its own. */
function withoutVersion(baseUrl: string): string {
  return baseUrl.replace(/(\/v1)?\/*$/, "");
}
