import { GoogleGenAI, type GoogleGenAIOptions } from "@google/genai";
import type { Endpoint } from "../endpoint.ts";
import type { Send } from "../wire/protocol.ts";
import { fetchOrRefuse, fixedSender, NO_KEY, tokenCredentials } from "../wire/sdk.ts";

const VERSION_AT_END = /\/(v\d+(?:(?:alpha|beta)\d*)?)\/*$/;

/**
 * The SDK's own `generateContentStream` converts the whole history on every call, and takes a cut stream for
 * a whole one. The client beneath it finds the address and signs the request, which is all that is needed.
 */
class Client extends GoogleGenAI {
  async post(path: string, body: string, abortSignal: AbortSignal): Promise<Response> {
    const request = { path, body, abortSignal, httpMethod: "POST", queryParams: { alt: "sse" } } as const;
    return (await this.apiClient.request(request)).responseInternal;
  }
}

/** With a fixed key, the SDK builds only the first request, and the rest go as that one did. */
export function geminiSender(endpoint: Endpoint): Send {
  const { provider, model, gcp } = endpoint;
  const name = model.split("/").map(encodeURIComponent).join("/");
  const collection = name.includes("/") ? "" : gcp ? "publishers/google/models/" : "models/";
  let send: Send = (body, signal) => client.post(`${collection}${name}:streamGenerateContent`, body, signal);

  // The SDK's own errors lose the headers that say when to retry.
  function fetchForSdk(url: string | URL | Request, init?: RequestInit): Promise<Response> {
    const signed = init?.headers as Headers;
    if (signed.get("x-goog-api-key") === NO_KEY) signed.delete("x-goog-api-key");
    if (!gcp) send = fixedSender(provider, String(url), signed);
    return fetchOrRefuse(provider, String(url), init);
  }

  const client = quietly(() => new Client(optionsFor(endpoint, fetchForSdk)));
  return (body, signal) => send(body, signal);
}

function optionsFor(
  { apiKey, baseUrl, headers, gcp }: Endpoint,
  fetch: typeof globalThis.fetch,
): GoogleGenAIOptions {
  const httpOptions = {
    ...baseUrl && { baseUrl: baseUrl.replace(VERSION_AT_END, "") },
    apiVersion: VERSION_AT_END.exec(baseUrl ?? "")?.[1] ?? (gcp ? "v1" : "v1beta"),
    headers,
    fetch,
  };
  if (!gcp) return { vertexai: false, apiKey: apiKey ?? NO_KEY, httpOptions };
  // Without a token, the SDK turns to Application Default Credentials.
  const googleAuthOptions = apiKey ? { authClient: tokenCredentials<never>(apiKey) } : undefined;
  return { vertexai: true, ...gcp, googleAuthOptions, httpOptions };
}

/** The constructor remarks on variables that it was not asked to read, even on standard output. */
function quietly<T>(construct: () => T): T {
  const { debug, warn } = console;
  console.debug = console.warn = (): void => {};
  try {
    return construct();
  } finally {
    Object.assign(console, { debug, warn });
  }
}
