import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type {
  OAuthClientInformationMixed,
  OAuthDiscoveryState,
  OAuthTokens,
} from "@modelcontextprotocol/client";
import type { Server } from "../server.ts";
import { AUTH_TIMEOUT_MS, hideTokens } from "./tokens.ts";

/** A person's login to one server. */
export interface Login {
  readonly tokens: OAuthTokens;
  readonly renewAt?: number;
  readonly client: OAuthClientInformationMixed;
  /** The refresh token goes only to the authorization server that is named here. */
  readonly discovery: OAuthDiscoveryState;
  /** What the next login asks for: what this one did, and whatever the server has since found lacking. */
  readonly scope?: string;
}

const LOCK_POLL_MS = 50;
/** No refresh takes this long, so such a lock was left by a process that died. */
const STALE_LOCK_MS = 2 * AUTH_TIMEOUT_MS;

/** Where a login is kept: under `.troupe`, which the file tools refuse, and readable by its owner alone. */
export class LoginFile {
  readonly #server: Server;
  readonly #folder: string;
  readonly #path: string;

  constructor(server: Server) {
    const { name, settings, host } = server;
    // A server whose url changes must not get the tokens of the one before.
    const hash = createHash("sha256").update(JSON.stringify([name, settings.url])).digest("hex").slice(0, 16);
    this.#server = server;
    this.#folder = join(host.dir, ".troupe", "logins");
    this.#path = join(this.#folder, `${name.replace(/[^\w-]/g, "_")}-${hash}.json`);
  }

  /** A file that is missing or damaged is no login, which logging in mends. */
  async read(): Promise<Login | undefined> {
    const login: Login | undefined = await readFile(this.#path, "utf8").then(JSON.parse).catch(() =>
      undefined
    );
    if (typeof login?.tokens?.access_token !== "string" || !login.client || !login.discovery) {
      return undefined;
    }
    this.#hide(login);
    return login;
  }

  /** Stores what `change` returns, if anything. Processes take turns, as a refresh token may work only once. */
  async update(
    change: (login: Login | undefined) => Login | undefined | Promise<Login | undefined>,
  ): Promise<void> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await writeFile(join(this.#folder, ".gitignore"), "*\n");
    const lock = `${this.#path}.lock`;
    while (!await tryLock(lock)) await sleep(LOCK_POLL_MS);
    try {
      const login = await change(await this.read());
      if (!login) return;
      this.#hide(login);
      const draft = `${this.#path}.${randomUUID()}`;
      await writeFile(draft, JSON.stringify(login), { mode: 0o600, flush: true });
      await rename(draft, this.#path);
    } finally {
      await rm(lock, { force: true });
    }
  }

  #hide({ tokens, client }: Login): void {
    hideTokens(this.#server, tokens);
    if (client.client_secret) this.#server.host.secret(client.client_secret);
  }
}

async function tryLock(path: string): Promise<boolean> {
  try {
    await writeFile(path, "", { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    const held = await stat(path).catch(() => undefined);
    if (held && Date.now() - held.mtimeMs > STALE_LOCK_MS) await rm(path, { force: true });
    return false;
  }
}
