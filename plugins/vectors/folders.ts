import { rm } from "node:fs/promises";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import { storeFile } from "../tools/files/fence.ts";

/** What is kept beside a SQLite store only to spare work. It tells much of the text, and can all be made again. */
const CACHES = ["vectors", "knowledge"] as const;

/** The folder of a cache. There is none with another store, or beside one that is encrypted. */
export function cacheFolder(host: PluginHost, cache: typeof CACHES[number]): string | undefined {
  const store = storeFile(host);
  return store && !host.encrypted ? `${store}-${cache}` : undefined;
}

/** Removes the caches that were made before the store was encrypted. */
export async function removeCaches(host: PluginHost): Promise<void> {
  const store = storeFile(host);
  for (const cache of store ? CACHES : []) await rm(`${store}-${cache}`, { recursive: true, force: true });
}
