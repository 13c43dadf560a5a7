import { useState } from "preact/hooks";
import { useWindowEvent } from "./hooks.ts";

/** What comes after `#/`, as in `#/runs?status=failed`. */
export interface Address {
  readonly parts: readonly string[];
  readonly query: URLSearchParams;
}

export function useAddress(): Address {
  const [, setHash] = useState(location.hash);
  useWindowEvent("hashchange", () => setHash(location.hash));
  const [path, ...query] = location.hash.split("?");
  try {
    return {
      parts: path.split("/").slice(1).map(decodeURIComponent),
      query: new URLSearchParams(query.join("?")),
    };
  } catch {
    return { parts: ["unreadable"], query: new URLSearchParams() };
  }
}

/** This page's address, with some parameters changed. An empty one is left out. */
export function addressWith(
  query: URLSearchParams,
  changes: Record<string, string | readonly string[]>,
): string {
  const next = new URLSearchParams(query);
  for (const [name, values] of Object.entries(changes)) {
    next.delete(name);
    for (const value of [values].flat().filter(Boolean)) next.append(name, value);
  }
  const [path] = location.hash.split("?");
  return next.size ? `${path}?${next}` : path;
}

/** An address with those of the parameters that have a value. */
export function withQuery(path: string, parameters: Record<string, string | null | undefined>): string {
  const given = Object.entries(parameters).filter((pair): pair is [string, string] => Boolean(pair[1]));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}
