import { createHash, timingSafeEqual } from "node:crypto";
import { type Authenticate, ConfigurationError } from "../../../mod.ts";
import { HttpError } from "../errors.ts";
import type { HandlerOptions } from "../options.ts";
import type { TeamHost } from "../team_host.ts";
import { type Guard, hostGuard, originGuard } from "./browser.ts";
import { type Caller, callerOf, OPERATOR } from "./caller.ts";

const BEARER = /^bearer +(.+)$/i;

/** Decides who gets in, and as whom. */
export class Gate {
  readonly #host: TeamHost;
  readonly #key: Uint8Array | undefined;
  readonly #authenticate: Authenticate | undefined;
  readonly #checkHost: Guard;
  readonly #checkOrigin: Guard;

  constructor(
    host: TeamHost,
    { apiKey, authenticate, allowedHosts }: HandlerOptions,
    origins: readonly string[],
  ) {
    if (apiKey !== undefined && !/^[!-~]([ -~]*[!-~])?$/.test(apiKey)) {
      throw new ConfigurationError("The API key must be printable ASCII with no space at either end.");
    }
    if (authenticate !== undefined && typeof authenticate !== "function") {
      throw new ConfigurationError("authenticate must be a function from a request to its user.");
    }
    this.#host = host;
    this.#key = apiKey === undefined ? undefined : digest(apiKey);
    this.#authenticate = authenticate;
    this.#checkHost = hostGuard(allowedHosts);
    this.#checkOrigin = originGuard(origins);
  }

  /** Whether a caller must show a key or a login. */
  get isLocked(): boolean {
    return this.#key !== undefined || this.#authenticators.length > 0;
  }

  /** With no lock, any page in the user's browser could otherwise reach the server. */
  keepOtherPagesOut(request: Request): void {
    if (this.isLocked) return;
    this.#checkHost(request);
    this.#checkOrigin(request);
  }

  /** Says who a request is from, or refuses it. */
  async identify(request: Request): Promise<Caller> {
    const token = BEARER.exec(request.headers.get("authorization") ?? "")?.[1];
    if (this.#key && token !== undefined && timingSafeEqual(digest(token), this.#key)) return OPERATOR;
    const authenticators = this.#authenticators;
    if (authenticators.length) return await this.#logIn(request, authenticators);
    if (this.#key) {
      throw unauthorized(
        token === undefined ? 'Send the key in "Authorization: Bearer KEY".' : "The key is wrong.",
      );
    }
    // A team that has not loaded may have a plugin that authenticates, so then this throws.
    this.#host.requireTeam();
    return OPERATOR;
  }

  get #authenticators(): Authenticate[] {
    const ofPlugins = this.#host.isServing ? this.#host.troupe.authenticate : undefined;
    return [this.#authenticate, ofPlugins].filter((each) => each !== undefined);
  }

  async #logIn(request: Request, authenticators: readonly Authenticate[]): Promise<Caller> {
    // A browser sends its cookies along with another site's requests too.
    this.#checkOrigin(request);
    try {
      for (const authenticate of authenticators) {
        const identity = await authenticate(request);
        if (identity) return callerOf(identity);
      }
    } catch (error) {
      this.#host.report(error);
    }
    throw unauthorized("The request has no login that this server accepts.");
  }
}

function unauthorized(detail: string): HttpError {
  return new HttpError(401, "unauthorized", detail, { headers: { "www-authenticate": "Bearer" } });
}

/** Digests are of one length, which a comparison in constant time needs. */
function digest(key: string): Uint8Array {
  return createHash("sha256").update(key).digest();
}
