import { isIP } from "node:net";
import { ConfigurationError } from "../../../mod.ts";
import { forbidden } from "./rules.ts";

/** Throws where a request may not go on. */
export type Guard = (request: Request) => void;

/** Keeps out a page that points its own name at this machine. An IP address is no name, so it cannot be used so. */
export function hostGuard(allowedHosts: readonly string[] = []): Guard {
  const names = allowedHosts.map((host) => host === "*" ? host : hostnameOf(host));
  const isOurs = (name: string): boolean =>
    name === "localhost" || isIP(name) > 0 || name.endsWith(".localhost") || names.includes(name) ||
    names.includes("*");

  return (request) => {
    const host = hostOf(request);
    if (isOurs(hostnameOf(host))) return;
    throw forbidden(
      `This server has no key, and does not answer to the host ${JSON.stringify(host)}. ` +
        "Give it a key, or add the name to its allowed hosts.",
    );
  };
}

/** Keeps out the pages of other origins. */
export function originGuard(origins: readonly string[]): Guard {
  return (request) => {
    const origin = request.headers.get("origin");
    if (origin === null || origins.includes("*") || origins.includes(origin)) return;
    const host = hostOf(request);
    if (origin === `http://${host}` || origin === `https://${host}`) return;
    throw forbidden(
      `Pages from ${JSON.stringify(origin)} may not call this server. Add that to its CORS origins.`,
    );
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

function hostOf({ headers, url }: Request): string {
  return headers.get("host")?.toLowerCase() ?? new URL(url).host;
}

function hostnameOf(host: string): string {
  return host.toLowerCase().replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1");
}
