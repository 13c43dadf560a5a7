import { LLMProviderError } from "../../core/data/errors.ts";
import { VERSION } from "../../core/util/version.ts";
import type { Endpoint } from "../endpoint.ts";
import { refusal } from "../failure.ts";
import { parseJson } from "./json.ts";
import type { Send } from "./protocol.ts";

const MOST_REDIRECTS = 5;

export function bearer(token: string): { authorization: string } {
  return { authorization: `Bearer ${token}` };
}

/** The user's own headers win over those of a protocol. */
export function headersFor(endpoint: Endpoint, own: Record<string, string>): Record<string, string> {
  return {
    "content-type": "application/json",
    "user-agent": `troupe/${VERSION}`,
    ...own,
    ...endpoint.headers,
  };
}

/** Posts each body to one address, with the same headers but for a fresh token. */
export function fixedSender(endpoint: Endpoint, url: string, own: Record<string, string>): Send {
  const { getToken } = endpoint;
  const headers = headersFor(endpoint, own);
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
async function fetchOrRefuse(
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
