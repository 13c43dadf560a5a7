import type { Store } from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import { memoryStore } from "./memory.ts";

/** Opens `memory`, a SQLite file or a `postgres://` URL, and loads only the code that it needs. */
export async function openStore(location: string): Promise<Store> {
  if (location === "memory") return memoryStore();
  const scheme = /^\s*([a-z][\w+.:-]+):\/\//i.exec(location)?.[1];
  if (scheme && /^postgres(ql)?$/i.test(scheme)) {
    return (await import("./postgres/mod.ts")).postgresStore(location);
  }
  if (!scheme && location.trim()) return (await import("./sqlite/mod.ts")).sqliteStore(location);
  // The rest of a URL may hold a password.
  const given = scheme ? `a ${scheme}:// URL` : "empty";
  throw new ConfigurationError(`The store is ${given}. Give "memory", a file's path or a postgres:// URL.`);
}
