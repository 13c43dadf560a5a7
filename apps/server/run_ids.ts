// The store takes an id once, so a request that names its run acts once, across restarts and across servers.
import { createHash } from "node:crypto";
import type { Store } from "../../mod.ts";
import { isOf, type Owner } from "./access/caller.ts";

/** The ids that a request's run may have. */
export interface RunIds {
  readonly id: string;
  /** The id under which version 0.2 stored it, which did not depend on the tenant. */
  readonly stored: string;
}

export function idsOfKey({ user, labels }: Owner, key: string): RunIds {
  return { id: digest([user, key, labels?.tenant]), stored: digest([user, key]) };
}

/** The one that the request's run has or will have. Another tenant's run may hold the older. */
export async function chooseId(store: Store, owner: Owner, { id, stored }: RunIds): Promise<string> {
  const run = await store.get(stored);
  return run && isOf(owner, run) ? stored : id;
}

export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value ?? null)).digest("hex").slice(0, 32);
}
