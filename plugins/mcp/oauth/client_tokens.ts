import {
  auth,
  ClientCredentialsProvider,
  computeScopeUnion,
  extractWWWAuthenticateParams,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../../core/data/errors.ts";
import { NotAuthorized } from "../failures.ts";
import type { Server } from "../server.ts";
import { fetchInTime, hideTokens, renewalTime, SILENT, type Tokens } from "./tokens.ts";

/** Tokens for the client's own id and secret. They are kept in memory, as another costs one request. */
export class ClientTokens implements Tokens {
  readonly #server: Server;
  #challenge: ReturnType<typeof extractWWWAuthenticateParams> = {};
  #token: string | undefined;
  #renewAt: number | undefined;
  #renewing: Promise<void> | undefined;

  constructor(server: Server) {
    this.#server = server;
  }

  async token(): Promise<string | undefined> {
    // The token may still be good, and a 401 says so if it is not.
    if (this.#renewAt && Date.now() > this.#renewAt) await this.#renew().catch(() => {});
    return this.#token;
  }

  onUnauthorized({ response }: { response: Response }): Promise<void> {
    this.#challenge = extractWWWAuthenticateParams(response);
    return this.#renew();
  }

  lack(scope = ""): Promise<string> {
    return Promise.resolve(`its token lacks the scope "${scope}". Add that to its oauth.scope.`);
  }

  #renew(): Promise<void> {
    return this.#renewing ??= this.#fetchToken().catch((cause) => {
      throw new NotAuthorized(`its client credentials got no token: ${messageOf(cause)}`, { cause });
    }).finally(() => this.#renewing = undefined);
  }

  async #fetchToken(): Promise<void> {
    const { url, oauth: { clientId = "", clientSecret = "", issuer, scope } = {} } = this.#server.settings;
    const provider = new ClientCredentialsProvider({
      clientId,
      clientSecret,
      expectedIssuer: issuer,
      logger: SILENT,
    });
    this.#renewAt = undefined;
    await auth(provider, {
      serverUrl: url!,
      resourceMetadataUrl: this.#challenge.resourceMetadataUrl,
      scope: computeScopeUnion(scope, this.#challenge.scope),
      fetchFn: fetchInTime,
    });
    const tokens = provider.tokens()!;
    hideTokens(this.#server, tokens);
    this.#token = tokens.access_token;
    this.#renewAt = renewalTime(tokens);
  }
}
