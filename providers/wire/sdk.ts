import type { Endpoint } from "../endpoint.ts";
import type { Send } from "./protocol.ts";

/** What the OpenAI and Anthropic clients have in common. */
interface Client {
  post(
    path: string,
    options: { body: string; headers: Record<string, string | null>; signal: AbortSignal; stream: true },
  ): { asResponse(): Promise<Response> };
}

/** The policy does the retrying and the timing. An SDK's log would show what is sent. */
export const CLIENT_OPTIONS = { maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: "off" } as const;

/** Given no key, the SDKs look for one in the environment. This stands in, and is never sent. */
export const NO_KEY = "none";

export function sender(client: Client, path: string, { apiKey, headers: own, aws, gcp }: Endpoint): Send {
  // The SDKs fill this from OPENAI_CUSTOM_HEADERS or ANTHROPIC_CUSTOM_HEADERS, whichever host they call.
  (client as unknown as { _options: { defaultHeaders?: unknown } })._options.defaultHeaders = undefined;
  const keyless = !apiKey && !aws && !gcp;
  const headers = { "content-type": "application/json", ...keyless && { authorization: null }, ...own };
  return (body, signal) => client.post(path, { body, headers, signal, stream: true }).asResponse();
}

/** Shows a ready access token to Google's libraries as the one method that they call on credentials. */
export function tokenCredentials<Credentials>(token: string): Credentials {
  const getRequestHeaders = (): Promise<Headers> =>
    Promise.resolve(new Headers({ authorization: `Bearer ${token}` }));
  return { getRequestHeaders } as Credentials;
}
