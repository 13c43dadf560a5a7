import type { AuthProvider, FetchLike, OAuthTokens, SdkLogger } from "@modelcontextprotocol/client";
import { runtimeFetch } from "../../../core/util/network.ts";
import type { Server } from "../server.ts";

/** The bearer tokens of one server. Where it can get none, it throws `NotAuthorized`. */
export interface Tokens extends AuthProvider {
  /** Hears that a token lacks `scope`, and says what a person can do about it. */
  lack(scope: string | undefined): Promise<string>;
}

/** How long a request to an authorization server may take. */
export const AUTH_TIMEOUT_MS = 15_000;
/** A token is replaced once this share of its life has passed. */
const USABLE_LIFE = 0.9;

/** The SDK would write to the console what its errors also say. */
export const SILENT: SdkLogger = { debug() {}, warn() {} };

/** For authorization servers, which must not get the MCP server's `headers`. */
export const fetchInTime: FetchLike = (url, init) =>
  runtimeFetch(String(url), { ...init, signal: AbortSignal.timeout(AUTH_TIMEOUT_MS) });

export function usesClientCredentials({ settings: { oauth } }: Server): boolean {
  return oauth?.grant ? oauth.grant === "client_credentials" : Boolean(oauth?.clientSecret);
}

/** When tokens that were just issued should be replaced, in milliseconds since 1970. */
export function renewalTime({ expires_in: seconds }: OAuthTokens): number | undefined {
  return seconds ? Date.now() + seconds * 1000 * USABLE_LIFE : undefined;
}

export function hideTokens({ host }: Server, tokens: OAuthTokens | undefined): void {
  for (const token of [tokens?.access_token, tokens?.refresh_token, tokens?.id_token]) {
    if (token) host.secret(token);
  }
}
