import type { Plugin } from "../../core/contracts/plugin.ts";
import type { Store } from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import { memoryStore } from "./memory.ts";

const URL_START = /^\s*([a-z][\w+.:-]+):\/\//i;

async function openPostgres(url: string): Promise<Store> {
  return (await import("./postgres/mod.ts")).postgresStore(url);
}

async function openSqlite(location: string): Promise<Store> {
  return (await import("./sqlite/mod.ts")).sqliteStore(location.replace(URL_START, ""));
}

/** Each loads only the code that it needs. */
export const builtinStores: Plugin = {
  name: "stores",
  stores: {
    memory: () => memoryStore(),
    sqlite: openSqlite,
    postgres: openPostgres,
    postgresql: openPostgres,
  },
};

/** A location that is no URL is `memory` or the path of a SQLite file. */
export function schemeOf(location: string): string {
  if (location === "memory") return location;
  return URL_START.exec(location)?.[1].toLowerCase() ?? (location.trim() && "sqlite");
}

/** Opens a location with the first of the plugins that has its scheme. */
export async function openWith(plugins: readonly Plugin[], location: string): Promise<Store> {
  const scheme = schemeOf(location);
  const openers = plugins.flatMap(({ stores = {} }) => Object.entries(stores));
  const open = openers.find(([name]) => name.toLowerCase() === scheme)?.[1];
  if (open) return await open(location);
  const schemes = openers.map(([name]) => name).filter((name) => name !== "memory" && name !== "sqlite");
  // The rest of a URL may hold a password.
  throw new ConfigurationError(
    `The store is ${
      scheme ? `a ${scheme}:// URL` : "empty"
    }. Give "memory", a file's path or a URL that starts ` +
      `with ${schemes.map((name) => `${name}://`).join(" or ")}. A plugin can add others under "stores".`,
  );
}

/** Opens `memory`, a SQLite file or a `postgres://` URL, and loads only the code that it needs. */
export function openStore(location: string): Promise<Store> {
  return openWith([builtinStores], location);
}
