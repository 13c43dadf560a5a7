import { ConfigurationError } from "../../../core/data/errors.ts";

/** A database's URL without its password or its parameters, which may hold one. */
export function safeAddress(url: string): string {
  // pg reads `user@/database` as a URL with no host, which the URL parser does not.
  const parsed = URL.parse(url.replace("@/", "@localhost/"));
  // An unescaped / ? or # in a password pushes the rest of it, and the @, past the host.
  const spilled = parsed && ((parsed.pathname || parsed.search) + parsed.hash).includes("@");
  if (!parsed || spilled || !/^postgres(ql)?:$/.test(parsed.protocol)) {
    throw new ConfigurationError(
      "The store's URL cannot be read. Write postgres://user:password@host:port/database, " +
        "and percent-encode any of @ / ? # % in the password.",
    );
  }
  return `${parsed.protocol}//${parsed.username && `${parsed.username}@`}${parsed.host}${parsed.pathname}`;
}

/** How many connections the URL lets a process pool. */
export function poolSizeOf(url: string): number {
  const size = new URLSearchParams(/\?[^#]*/.exec(url.trim())?.[0]).get("pool_size") ?? "10";
  if (/^[1-9]\d{0,3}$/.test(size)) return Number(size);
  throw new ConfigurationError("The store's pool_size must be a whole number from 1 to 9999.");
}
