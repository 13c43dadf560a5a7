import type { BaseAnthropic } from "@anthropic-ai/sdk/client";
import type { Endpoint } from "../endpoint.ts";
import type { Send } from "../wire/protocol.ts";
import { CLIENT_OPTIONS, NO_KEY, sender } from "../wire/sdk.ts";

const OPTIONS = { ...CLIENT_OPTIONS, openTelemetry: false, streamIdleTimeout: null } as const;

/** Keeps Vertex's SDK from looking for credentials, where the request brings its own token. */
const NO_CREDENTIALS = { getRequestHeaders: (): Promise<Headers> => Promise.resolve(new Headers()) };

export async function anthropicSender(endpoint: Endpoint): Promise<Send> {
  const { provider, apiKey, headers, aws, gcp } = endpoint;
  // Azure takes only an Entra ID token as a bearer.
  const keyed = provider === "azure" && apiKey
    ? { ...endpoint, apiKey: undefined, headers: { "x-api-key": apiKey, ...headers } }
    : endpoint;
  return sender(await createClient(endpoint), "/v1/messages", keyed, Boolean(aws ?? gcp));
}

async function createClient(
  { apiKey, getToken, baseUrl, aws, gcp, fetch }: Endpoint,
): Promise<BaseAnthropic> {
  const hasToken = Boolean(apiKey ?? getToken);
  const common = { ...OPTIONS, fetch: (url: unknown, init = {}) => fetch(String(url), init) };
  if (aws) {
    const { AnthropicBedrock } = await import("@anthropic-ai/bedrock-sdk");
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
    const { AnthropicVertex } = await import("@anthropic-ai/vertex-sdk");
    return new AnthropicVertex({
      ...common,
      projectId: gcp.project,
      region: gcp.location,
      baseURL: baseUrl ? `${withoutVersion(baseUrl)}/v1` : null,
      authClient: hasToken ? NO_CREDENTIALS as never : null,
    });
  }
  const { Anthropic } = await import("@anthropic-ai/sdk");
  return new Anthropic({ ...OPTIONS, apiKey: NO_KEY, baseURL: withoutVersion(baseUrl!) });
}

/** People write the address with `/v1`, as for other hosts, and the SDK adds its own. */
function withoutVersion(baseUrl: string): string {
  return baseUrl.replace(/(\/v1)?\/*$/, "");
}
