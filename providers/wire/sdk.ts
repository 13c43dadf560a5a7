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

/** The SDKs add reports of the system, and any header in OPENAI_CUSTOM_HEADERS or ANTHROPIC_CUSTOM_HEADERS. */
const NEEDED_HEADERS = new Set(["accept", "anthropic-version", "user-agent"]);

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
 * A cloud's SDK `signs` each request. Otherwise only the body differs from one to the next, so the SDK builds
 * the request once: doing that for each would add a fifth to the cost of a step.
 */
export async function sender(client: Client, path: string, endpoint: Endpoint, signs = false): Promise<Send> {
  const { apiKey, getToken } = endpoint;
  const { url, req } = await client.buildRequest({
    method: "post",
    path,
    body: "{}",
    headers: {},
    stream: true,
  });
  const own = { "content-type": "application/json", ...apiKey && bearer(apiKey), ...endpoint.headers };
  if (!signs) {
    const needed = [...req.headers].filter(([name]) => NEEDED_HEADERS.has(name));
    return fixedSender(endpoint, url, { ...Object.fromEntries(needed), ...own });
  }
  const unwanted = [...req.headers.keys()].filter((name) => !NEEDED_HEADERS.has(name));
  const fixed = { ...Object.fromEntries(unwanted.map((name) => [name, null])), ...own };
  return async (body, signal) => {
    const headers = { ...fixed, ...getToken && bearer(await getToken()) };
    return await client.post(path, { body, headers, signal, stream: true }).asResponse();
  };
}

export function bearer(token: string): { authorization: string } {
  return { authorization: `Bearer ${token}` };
}

/** Posts each body to one address, with the same headers but for a fresh token. */
export function fixedSender(endpoint: Endpoint, url: string, headers: Record<string, string>): Send {
  const { getToken } = endpoint;
  if (!getToken) {
    return (body, signal) => fetchOrRefuse(endpoint, url, { method: "POST", headers, body, signal });
  }
  return async (body, signal) => {
    const signed = { ...headers, ...bearer(await getToken()) };
    return await fetchOrRefuse(endpoint, url, { method: "POST", headers: signed, body, signal });
  };
}

/**
 * Rejects unless the status is a success, with what the host said and when to retry. It follows no redirect to
 * another origin, where `fetch` would take the prompt and a key in any header but `authorization`.
 */
export async function fetchOrRefuse(
  endpoint: Endpoint,
  url: string,
  init: RequestInit,
  redirects = 0,
): Promise<Response> {
  const { provider, fetch } = endpoint;
  const response = await fetch(url, { ...init, redirect: "manual" });
  if (response.ok) return response;
  const { status, headers } = response;
  const text = await response.text().catch(() => "");
  const target = status < 400 && headers.has("location") && URL.parse(headers.get("location")!, url);
  if (!target) throw refusal(provider, parseJson(text) ?? { message: text }, status, headers);
  if (target.origin === new URL(url).origin && redirects < MOST_REDIRECTS) {
    return await fetchOrRefuse(endpoint, target.href, init, redirects + 1);
  }
  throw new LLMProviderError(
    `${provider} redirects to ${target.origin}${target.pathname}. If you trust that address, make it the provider's.`,
    { code: "provider_rejected", status },
  );
}
