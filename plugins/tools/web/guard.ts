import ipaddr from "ipaddr.js";

/** Finds every address of a host. */
export type Resolver = (host: string) => Promise<string[]>;

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

/** Whether an address is on the public internet. Anything that is not an address is not. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const ip = ipaddr.process(address);
  // On a network with only IPv6, every IPv4 site is reached through 64:ff9b::/96.
  if (ip.range() === "rfc6052" && ip.toByteArray().slice(4, 12).every((byte) => !byte)) {
    return isPublicAddress(ip.toByteArray().slice(12).join("."));
  }
  return ip.range() === "unicast" &&
    (ip.kind() === "ipv4" || ip.match(GLOBAL_IPV6));
}

/** Whether `allowHosts` names the URL's host, alone or with its port. */
export function isAllowedHost(url: URL, allowHosts: readonly string[]): boolean {
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const spellings = [url.hostname, bareHost(url), `${url.hostname}:${port}`];
  return allowHosts.some((host) => spellings.includes(host.toLowerCase()));
}

/** The addresses that a request for `url` may connect to. It throws where any of the host's is off limits. */
export async function checkedAddresses(
  url: URL,
  allowHosts: readonly string[],
  resolve: Resolver,
): Promise<string[]> {
  if (!/^https?:$/.test(url.protocol)) {
    throw new Error(`only http and https are fetched, not ${url.protocol}`);
  }
  if (url.username || url.password) {
    throw new Error("an address cannot hold a user name or a password");
  }
  const host = bareHost(url);
  const addresses = ipaddr.isValid(host) ? [host] : await resolve(host);
  if (isAllowedHost(url, allowHosts) || addresses.every(isPublicAddress)) {
    return addresses;
  }
  throw new Error(
    `${host} is not a public address. To allow it, list it in tool_settings.web_fetch.allow_hosts`,
  );
}

/** Without the brackets of an IPv6 address. */
export function bareHost(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}
