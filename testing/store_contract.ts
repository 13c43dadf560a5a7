import type { Store } from "../mod.ts";
import type { Checks } from "./store_contract_fixtures.ts";
import { OPTIONAL } from "./store_contract_optional.ts";
import { QUEUE } from "./store_contract_queue.ts";
import { RUNS } from "./store_contract_runs.ts";
import { SESSIONS } from "./store_contract_sessions.ts";
import { SPENDING } from "./store_contract_spending.ts";
import { UPDATES } from "./store_contract_updates.ts";

/** One test of a store. */
export interface StoreCase {
  /** What it shows, as a sentence. */
  readonly name: string;
  /** The optional member that it is about. A store that lacks the member passes unchecked. */
  readonly needs?: keyof Store;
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
  function casesOf(checks: Checks, needs?: keyof Store): StoreCase[] {
    return Object.entries(checks).map(([name, check]) => ({
      name,
      needs,
      async run(): Promise<void> {
        const store = await open();
        try {
          if (!needs || store[needs]) await check(store);
        } finally {
          await store.close();
        }
      },
    }));
  }

  const optional = Object.entries({ ...OPTIONAL, ...SPENDING });
  return [
    ...casesOf({ ...RUNS, ...UPDATES, ...QUEUE, ...SESSIONS }),
    ...optional.flatMap(([member, checks]) => casesOf(checks, member as keyof Store)),
  ];
}
