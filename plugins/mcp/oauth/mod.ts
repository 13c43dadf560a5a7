import type { Server } from "../server.ts";
import { ClientTokens } from "./client_tokens.ts";
import { LoginTokens } from "./login_tokens.ts";
import { type Tokens, usesClientCredentials } from "./tokens.ts";

export function tokensFor(server: Server): Tokens {
  return usesClientCredentials(server) ? new ClientTokens(server) : new LoginTokens(server);
}
