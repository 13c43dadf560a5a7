import { createHash, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import { ConfigurationError } from "../../mod.ts";
import { HttpError } from "./errors.ts";
import type { HandlerOptions } from "./options.ts";

/** Throws where a request may not go on. */
export type Guard = (request: Request) => void;

const BEARER = /^bearer +(.+)$/i;

export function keyGuard(apiKey: string): Guard {
  if (!/^[!-~]([ -~]*[!-~])?$/.test(apiKey)) {
    throw new ConfigurationError("The API key must be printable ASCII with no space at either end.");
  }
  const wanted = digest(apiKey);
  return ({ headers }) => {
    const given = BEARER.exec(headers.get("authorization") ?? "")?.[1];
    if (given !== undefined && timingSafeEqual(digest(given), wanted)) return;
    const detail = given === undefined ? 'Send the key in "Authorization: Bearer KEY".' : "The key is wrong.";
    throw new HttpError(401, "unauthorized", detail, { headers: { "www-authenticate": "Bearer" } });
  };
}

/**
 * With no key, any page in the user's browser could reach the server: from its own origin, or by pointing its own
 * name at this machine. An IP address is no name, so it cannot be used that way.
 */
export function browserGuard({ allowedHosts = [] }: HandlerOptions, origins: readonly string[]): Guard {
  const names = allowedHosts.map((host) => host === "*" ? host : hostnameOf(host));
  const isOurs = (name: string): boolean =>
    name === "localhost" || isIP(name) > 0 || name.endsWith(".localhost") || names.includes(name) ||
    names.includes("*");

  return ({ headers, url }) => {
    const host = headers.get("host")?.toLowerCase() ?? new URL(url).host;
    if (!isOurs(hostnameOf(host))) {
      const detail = `This server has no key, and does not answer to the host ${JSON.stringify(host)}. ` +
        "Give it a key, or add the name to its allowed hosts.";
      throw new HttpError(403, "forbidden", detail);
    }
    const origin = headers.get("origin");
    if (origin === null || origins.includes("*") || origins.includes(origin)) return;
    if (origin === `http://${host}` || origin === `https://${host}`) return;
    const quoted = JSON.stringify(origin);
    const detail = `Pages from ${quoted} may not call this server. Add that to its CORS origins.`;
    throw new HttpError(403, "forbidden", detail);
  };
}

/** Spells an origin as browsers send it, so that a closing slash or a capital does not matter. */
export function toOrigin(written: string): string {
  if (written === "*") return written;
  const url = URL.parse(written);
  if (url?.host) return `${url.protocol}//${url.host}`;
  throw new ConfigurationError(`"${written}" is no origin. Write it as https://app.example.com, or give *.`);
}

export function isLoopback(host: string): boolean {
  return host.toLowerCase() === "localhost" || host === "::1" ||
    (isIP(host) === 4 && host.startsWith("127."));
}

function hostnameOf(host: string): string {
  return host.toLowerCase().replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1");
}

/** Digests are of one length, which a comparison in constant time needs. */
function digest(key: string): Uint8Array {
  return createHash("sha256").update(key).digest();
}
