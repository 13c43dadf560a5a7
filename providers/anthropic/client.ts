import type { BaseAnthropic } from "@anthropic-ai/sdk/client";
import { LONGEST_DELAY_MS } from "../../core/util/time.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Send } from "../wire/protocol.ts";
import { bearer, fixedSender, headersFor } from "../wire/send.ts";

const PATH = "/v1/messages";
/** The one that the SDK's types describe. */
const API_VERSION = "2026-10-21";

/** The policy does the retrying and the timing. The SDK's log would show what is sent. */
const OPTIONS = {
  maxRetries: 0,
  timeout: LONGEST_DELAY_MS,
  streamIdleTimeout: null,
  logLevel: "off",
  openTelemetry: false,
  fetchOptions: { redirect: "manual" },
} as const;

/** The SDK adds reports of the system, and any header in ANTHROPIC_CUSTOM_HEADERS. */
const NEEDED_HEADERS = new Set(["accept", "anthropic-version"]);

/** Given no key, Bedrock's SDK looks for one in the environment. This stands in, and is never sent. */
const NO_KEY = "none";

/** Keeps Vertex's SDK from looking for credentials, where the request brings its own token. */
const NO_CREDENTIALS = { getRequestHeaders: (): Promise<Headers> => Promise.resolve(new Headers()) };

export function anthropicSender(endpoint: Endpoint): Send | Promise<Send> {
  const { provider, apiKey, baseUrl, aws, gcp } = endpoint;
  if (aws ?? gcp) return cloudSender(endpoint);
  // Azure takes only an Entra ID token as a bearer.
  const key = apiKey && (provider === "azure" ? { "x-api-key": apiKey } : bearer(apiKey));
  const headers = { accept: "application/json", "anthropic-version": API_VERSION, ...key };
  return fixedSender(endpoint, withoutVersion(baseUrl!) + PATH, headers);
}

/** A cloud's SDK addresses and signs each request. */
async function cloudSender(endpoint: Endpoint): Promise<Send> {
  const { apiKey, getToken } = endpoint;
  const client = await cloudClient(endpoint);
  const { req } = await client.buildRequest({ method: "post", path: PATH, body: "{}", stream: true });
  const unwanted = [...new Headers(req.headers).keys()].filter((name) => !NEEDED_HEADERS.has(name));
  const fixed = {
    ...Object.fromEntries(unwanted.map((name) => [name, null])),
    ...headersFor(endpoint, { ...apiKey && bearer(apiKey) }),
  };
  return async (body, signal) => {
    const headers = { ...fixed, ...getToken && bearer(await getToken()) };
    return await client.post(PATH, { body, headers, signal, stream: true }).asResponse();
  };
}

async function cloudClient({ apiKey, getToken, baseUrl, aws, gcp, fetch }: Endpoint): Promise<BaseAnthropic> {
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
  const { AnthropicVertex } = await import("@anthropic-ai/vertex-sdk");
  return new AnthropicVertex({
    ...common,
    projectId: gcp!.project,
    region: gcp!.location,
    baseURL: baseUrl ? `${withoutVersion(baseUrl)}/v1` : null,
    authClient: hasToken ? NO_CREDENTIALS as never : null,
  });
}

/** People write the address with `/v1`, as for other hosts, and the SDK adds its own. */
function withoutVersion(baseUrl: string): string {
  return baseUrl.replace(/(\/v1)?\/*$/, "");
}
