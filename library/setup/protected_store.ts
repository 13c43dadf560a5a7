import type { Env } from "../../core/config/variables.ts";
import type { Store } from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { Encryption } from "../../plugins/stores/encryption/mod.ts";
import type { TroupeOptions } from "../api/options.ts";
import { storeProblems } from "./store_check.ts";

/** A store as a team uses it. */
export interface ProtectedStore {
  readonly store: Store;
  /** There is none for a plain store in memory, which so loads no cryptography. */
  readonly encryption?: Encryption;
}

export function encryptionKeysIn({ encryptionKeys }: TroupeOptions, env: Env): readonly string[] {
  const keys = encryptionKeys ??
    (env("TROUPE_ENCRYPTION_KEY") || undefined)?.split(",").map((key) => key.trim());
  if (keys === undefined || Array.isArray(keys)) return keys ?? [];
  throw new ConfigurationError("The option encryptionKeys must be a list of keys.");
}

/** Encrypts a store where there are keys, and refuses one that needs others. It closes one that `isOurs` then. */
export async function protect(
  store: Store,
  keys: readonly string[],
  { isOurs, warn }: { isOurs: boolean; warn(message: string): void },
): Promise<ProtectedStore> {
  const isPrivate = isOurs && store.location === "memory";
  if ((isPrivate && !keys.length) || storeProblems(store, { lists: keys.length > 0 }).length) {
    return { store };
  }
  try {
    const encryption = (await import("../../plugins/stores/encryption/mod.ts")).Encryption.of(
      store,
      keys,
      warn,
    );
    await encryption.keyring.check();
    // A store that was given may have members of its own.
    return { store: isOurs || keys.length ? encryption.store : store, encryption };
  } catch (error) {
    if (isOurs) await store.close();
    throw error;
  }
}
