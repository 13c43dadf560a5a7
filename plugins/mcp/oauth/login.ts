import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
} from "@modelcontextprotocol/client";
import { ConfigurationError } from "../../../core/data/errors.ts";
import { fault, type Server, unlessAborted } from "../server.ts";
import { headersOf, urlOf } from "../transports.ts";
import { type Callback, listenForCallback } from "./callback.ts";
import { LoginFile } from "./login_file.ts";
import { fetchInTime, renewalTime, SILENT, usesClientCredentials } from "./tokens.ts";

/** Yields the address for a person to open, and ends once the login is stored. A failure keeps the login before. */
export async function* logIn(server: Server, signal: AbortSignal): AsyncGenerator<string, void> {
  if (usesClientCredentials(server)) {
    throw new ConfigurationError(
      `The MCP server "${server.name}" uses client credentials, and needs no login. ` +
        'To log in with that client, set its oauth.grant to "authorization_code".',
    );
  }
  let callback: Callback | undefined;
  try {
    callback = await listenForCallback(server.settings.oauth?.callbackPort);
    yield* authorize(server, callback, signal);
  } catch (cause) {
    signal.throwIfAborted();
    throw fault(server, "did not log you in", cause);
  } finally {
    callback?.close();
  }
}

async function* authorize(
  server: Server,
  callback: Callback,
  signal: AbortSignal,
): AsyncGenerator<string, void> {
  const { clientId, clientSecret, issuer, scope: configured } = server.settings.oauth ?? {};
  const file = new LoginFile(server);
  const { resourceMetadataUrl, scope: challenged } = await unlessAborted(challengeOf(server), signal);
  const scope = computeScopeUnion(configured, challenged, (await file.read())?.scope);
  let client: StoredOAuthClientInformation | undefined;
  let discovery: OAuthDiscoveryState | undefined;
  let verifier!: string;
  let address!: URL;
  if (clientId) client = { client_id: clientId, client_secret: clientSecret, issuer };

  const provider: OAuthClientProvider = {
    sdkLogger: SILENT,
    redirectUrl: callback.url,
    clientMetadata: {
      client_name: "Troupe",
      redirect_uris: [callback.url],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
    },
    state: () => callback.state,
    clientInformation: () => client,
    // Without this, the SDK refuses another issuer, where it would otherwise register a client there.
    saveClientInformation: client?.issuer ? undefined : (registered) => void (client = registered),
    discoveryState: () => discovery,
    saveDiscoveryState: (found) => void (discovery = found),
    codeVerifier: () => verifier,
    saveCodeVerifier: (made) => void (verifier = made),
    redirectToAuthorization: (url) => void (address = url),
    tokens: () => undefined,
    saveTokens: (tokens) =>
      file.update(() => ({
        tokens,
        renewAt: renewalTime(tokens),
        client: client!,
        discovery: discovery!,
        scope: address.searchParams.get("scope") ?? undefined,
      })),
  };
  const options = { serverUrl: urlOf(server), resourceMetadataUrl, scope, fetchFn: fetchInTime };
  await unlessAborted(auth(provider, options), signal);
  if (!/^https?:$/.test(address.protocol)) throw new Error("its login page is no web address.");
  yield address.href;

  const query = await unlessAborted(callback.visited, signal);
  const authorizationCode = query.get("code");
  if (!authorizationCode) {
    throw new Error(query.get("error_description") ?? query.get("error") ?? "no code came back.");
  }
  await auth(provider, { ...options, authorizationCode, iss: query.get("iss") ?? undefined });
}

/** A server's refusal of a request with no token names its metadata and the scope that it wants. */
async function challengeOf(server: Server): Promise<ReturnType<typeof extractWWWAuthenticateParams>> {
  const { authorization: _key, ...own } = headersOf(server);
  const headers = {
    ...own,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
  const request = server.settings.transport === "sse" ? {} : { method: "POST", body };
  const response = await fetchInTime(urlOf(server), { ...request, headers, redirect: "manual" });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}
