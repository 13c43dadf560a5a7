// What OpenAI's and Anthropic's SDKs have in common.
import { LONGEST_DELAY_MS } from "../../core/util/time.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Send } from "./protocol.ts";
import { fetchWithinOrigin, headersFor } from "./send.ts";

interface RequestOptions {
  body: string;
  headers?: Record<string, string | null>;
  signal?: AbortSignal;
}

interface Client {
  post(path: string, options: RequestOptions): { asResponse(): Promise<Response> };
  buildRequest(
    options: RequestOptions & { method: "post"; path: string },
  ): Promise<{ req: { headers?: HeadersInit } }>;
}

export interface ClientOptions {
  readonly maxRetries: 0;
  readonly timeout: number;
  readonly logLevel: "off";
  readonly fetch: (url: unknown, init?: RequestInit) => Promise<Response>;
}

/** The SDKs add reports of the system, and any header in OPENAI_CUSTOM_HEADERS or ANTHROPIC_CUSTOM_HEADERS. */
const NEEDED_HEADERS = new Set(["accept", "anthropic-version"]);

/** The policy does the retrying and the timing. An SDK's log would show what is sent. */
export function clientOptions(endpoint: Endpoint): ClientOptions {
  return {
    maxRetries: 0,
    timeout: LONGEST_DELAY_MS,
    logLevel: "off",
    fetch: (url, init = {}) => fetchWithinOrigin(endpoint, String(url), init),
  };
}

/** Has an SDK post each body, and gives its raw response. `key` holds the header that carries the key, if any. */
export async function sdkSender(
  endpoint: Endpoint,
  client: Client,
  path: string,
  key: Record<string, string>,
): Promise<Send> {
  const { req } = await client.buildRequest({ method: "post", path, body: "{}" });
  const unwanted = [...new Headers(req.headers).keys()].filter((name) => !NEEDED_HEADERS.has(name));
  const removed = Object.fromEntries(unwanted.map((name) => [name, null]));
  return async (body, signal) => {
    const headers = { ...removed, ...await headersFor(endpoint, key) };
    return await client.post(path, { body, headers, signal }).asResponse();
  };
}
