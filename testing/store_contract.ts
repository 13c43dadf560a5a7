import type { Store } from "../mod.ts";
import { LISTS } from "./store_contract_lists.ts";
import { QUEUE } from "./store_contract_queue.ts";
import { PROTECTION } from "./store_contract_protection.ts";
import { RUNS } from "./store_contract_runs.ts";
import { SESSIONS } from "./store_contract_sessions.ts";
import { SPENDING } from "./store_contract_spending.ts";
import { UPDATES } from "./store_contract_updates.ts";
import { WORKERS } from "./store_contract_workers.ts";

/** One test of a store. */
export interface StoreCase {
  /** What it shows, as a sentence. */
  readonly name: string;
  /** Opens a store, checks it and closes it. It rejects where the store is wrong. */
  readonly run: () => Promise<void>;
}

/**
 * The tests that every store must pass, for any test runner. `open` must give an empty store each time.
 *
 * @example
 * ```ts
 * import { test } from "node:test";
 * import { memoryStore } from "@troupe/agents/stores";
 * import { storeContract } from "@troupe/agents/testing";
 *
 * for (const { name, run } of storeContract(() => memoryStore())) test(name, run);
 * ```
 */
export function storeContract(open: () => Store | Promise<Store>): StoreCase[] {
  const checks = {
    ...RUNS,
    ...UPDATES,
    ...LISTS,
    ...SESSIONS,
    ...SPENDING,
    ...WORKERS,
    ...QUEUE,
    ...PROTECTION,
  };
  return Object.entries(checks).map(([name, check]) => ({
    name,
    async run(): Promise<void> {
      const store = await open();
      try {
        await check(store);
      } finally {
        await store.close();
      }
    },
  }));
}
