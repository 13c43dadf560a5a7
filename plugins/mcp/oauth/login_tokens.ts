import { computeScopeUnion, refreshAuthorization } from "@modelcontextprotocol/client";
import { messageOf } from "../../../core/data/errors.ts";
import { NotAuthorized } from "../failures.ts";
import type { Server } from "../server.ts";
import { type Login, LoginFile } from "./login_file.ts";
import { fetchInTime, renewalTime, type Tokens } from "./tokens.ts";

/** The tokens of a person's login. The file is read for each request, as other processes renew it too. */
export class LoginTokens implements Tokens {
  readonly #file: LoginFile;
  readonly #advice: string;
  #given: string | undefined;

  constructor(server: Server) {
    this.#file = new LoginFile(server);
    this.#advice = `Run "troupe mcp login ${server.name}"`;
  }

  async token(): Promise<string | undefined> {
    let login = await this.#file.read();
    if (login?.tokens.refresh_token && login.renewAt && Date.now() > login.renewAt) {
      // The token may still be good, and a 401 says so if it is not.
      await this.#replace(login.tokens.access_token).catch(() => {});
      login = await this.#file.read();
    }
    return this.#given = login?.tokens.access_token;
  }

  async onUnauthorized(): Promise<void> {
    const refused = this.#given;
    if (!await this.#file.read()) {
      throw new NotAuthorized(`HTTP 401. It needs a login. ${this.#advice}, or give a key in its headers.`);
    }
    await this.#replace(refused).catch((cause) => {
      throw new NotAuthorized(`its login was not renewed (${messageOf(cause)}). ${this.#advice}.`, { cause });
    });
  }

  async lack(scope = ""): Promise<string> {
    if (!await this.#file.read()) return `it needs the scope "${scope}". ${this.#advice}.`;
    await this.#file.update((login) => login && { ...login, scope: computeScopeUnion(login.scope, scope) });
    return `its login lacks the scope "${scope}". ${this.#advice} to grant it.`;
  }

  /** Does nothing where another request or process has replaced the token already. */
  #replace(token: string | undefined): Promise<void> {
    return this.#file.update((login) =>
      login && login.tokens.access_token === token ? refresh(login) : undefined
    );
  }
}

async function refresh(login: Login): Promise<Login> {
  const { tokens: { refresh_token: refreshToken }, client, discovery } = login;
  if (!refreshToken) throw new Error("there is no refresh token");
  const tokens = await refreshAuthorization(discovery.authorizationServerUrl, {
    metadata: discovery.authorizationServerMetadata,
    resource: discovery.resourceMetadata?.resource,
    clientInformation: client,
    refreshToken,
    fetchFn: fetchInTime,
  });
  return { ...login, tokens, renewAt: renewalTime(tokens) };
}
