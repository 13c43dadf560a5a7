import { VERSION } from "../../core/util/version.ts";
import type { Endpoint } from "../endpoint.ts";
import { refusal } from "../failure.ts";
import { parseJson } from "./json.ts";

const MOST_REDIRECTS = 5;

/** Given no key, an SDK looks for one in the environment. This stands in, and is never sent. */
export const NO_KEY = "none";

export function bearer(token: string): { authorization: string } {
  return { authorization: `Bearer ${token}` };
}

/** The user's own headers win over those of a protocol, and a fresh token over both. */
export async function headersFor(
  { headers, getToken }: Endpoint,
  own: Record<string, string>,
): Promise<Record<string, string>> {
  return {
    "content-type": "application/json",
    "user-agent": `troupe/${VERSION}`,
    ...own,
    ...headers,
    ...getToken && bearer(await getToken()),
  };
}

/**
 * Every request goes through here, an SDK's too. It follows no redirect to another origin, where `fetch` would take
 * the prompt and a key in any header but `authorization`.
 */
export async function fetchWithinOrigin(
  endpoint: Endpoint,
  url: string,
  init: RequestInit,
): Promise<Response> {
  const { fetch } = endpoint;
  for (let redirects = 0;; redirects++) {
    const response = await fetch(url, { ...init, redirect: "manual" });
    const location = !response.ok && response.status < 400 && response.headers.get("location");
    const target = location && URL.parse(location, url);
    if (!target || target.origin !== new URL(url).origin || redirects === MOST_REDIRECTS) return response;
    await response.body?.cancel();
    url = target.href;
  }
}

/** Rejects unless the status is a success, with what the host said and when to retry. */
export async function fetchOrRefuse(endpoint: Endpoint, url: string, init: RequestInit): Promise<Response> {
  const response = await fetchWithinOrigin(endpoint, url, init);
  if (response.ok) return response;
  const text = await response.text().catch(() => "");
  throw refusal(endpoint.provider, parseJson(text) ?? { message: text }, response.status, response.headers);
}
