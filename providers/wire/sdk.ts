import { LLMProviderError } from "../../core/data/errors.ts";
import { LONGEST_DELAY_MS } from "../../core/util/time.ts";
import type { Endpoint } from "../endpoint.ts";
import { refusal } from "../failure.ts";
import { parseJson } from "./json.ts";
import type { Send } from "./protocol.ts";

interface RequestOptions {
  body: string;
  headers: Record<string, string | null>;
  stream: true;
}

/** What the OpenAI and Anthropic clients have in common. */
interface Client {
  post(path: string, options: RequestOptions & { signal: AbortSignal }): { asResponse(): Promise<Response> };
  buildRequest(
    options: RequestOptions & { method: "post"; path: string },
  ): Promise<{ url: string; req: { headers: Headers } }>;
}

/** The SDKs' reports of the system and the runtime, which no API needs. */
const TELEMETRY = /^x-stainless-/;

const MOST_REDIRECTS = 5;

/** The policy does the retrying and the timing. An SDK's log would show what is sent. */
export const CLIENT_OPTIONS = {
  maxRetries: 0,
  timeout: LONGEST_DELAY_MS,
  logLevel: "off",
  fetchOptions: { redirect: "manual" },
} as const;

/** Given no key, the SDKs look for one in the environment. This stands in, and is never sent. */
export const NO_KEY = "none";

/**
 * A cloud's SDK signs each request. With a fixed key, only the body differs from one to the next, so the SDK builds
 * the request once: doing that for each would add a fifth to the cost of a step.
 */
export async function sender(client: Client, path: string, endpoint: Endpoint): Promise<Send> {
  const { provider, apiKey, headers: own, aws, gcp } = endpoint;
  // The SDKs fill this from OPENAI_CUSTOM_HEADERS or ANTHROPIC_CUSTOM_HEADERS, whichever host they call.
  (client as unknown as { _options: { defaultHeaders?: unknown } })._options.defaultHeaders = undefined;
  const keyless = !apiKey && !aws && !gcp;
  const headers = { "content-type": "application/json", ...keyless && { authorization: null }, ...own };
  if (aws || gcp) {
    return (body, signal) => client.post(path, { body, headers, signal, stream: true }).asResponse();
  }

  const { url, req } = await client.buildRequest({ method: "post", path, body: "{}", headers, stream: true });
  return fixedSender(provider, url, req.headers);
}

/** Posts each body to the address, and with the headers, that an SDK has worked out. */
export function fixedSender(provider: string, url: string, signed: Headers): Send {
  const headers = [...signed].filter(([name]) => !TELEMETRY.test(name));
  return (body, signal) => fetchOrRefuse(provider, url, { method: "POST", headers, body, signal });
}

/**
 * Rejects unless the status is a success, with what the host said and when to retry. It follows no redirect to
 * another origin, where `fetch` would take the prompt and a key in any header but `authorization`.
 */
export async function fetchOrRefuse(
  provider: string,
  url: string,
  init?: RequestInit,
  redirects = 0,
): Promise<Response> {
  const response = await fetch(url, { ...init, redirect: "manual" });
  if (response.ok) return response;
  const { status, headers } = response;
  const text = await response.text().catch(() => "");
  const target = status < 400 && headers.has("location") && URL.parse(headers.get("location")!, url);
  if (!target) throw refusal(provider, parseJson(text) ?? { message: text }, status, headers);
  if (target.origin === new URL(url).origin && redirects < MOST_REDIRECTS) {
    return await fetchOrRefuse(provider, target.href, init, redirects + 1);
  }
  throw new LLMProviderError(
    `${provider} redirects to ${target.origin}${target.pathname}. If you trust that address, make it the provider's.`,
    { code: "provider_rejected", status },
  );
}

/** Shows a ready access token to Google's libraries as the one method that they call on credentials. */
export function tokenCredentials<Credentials>(token: string): Credentials {
  const getRequestHeaders = (): Promise<Headers> =>
    Promise.resolve(new Headers({ authorization: `Bearer ${token}` }));
  return { getRequestHeaders } as Credentials;
}
