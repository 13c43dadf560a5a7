// All that knows the tables of formats 1 and 2. Such a store is read through an upgraded copy, which is private
// to the process, and is itself upgraded by the first write.

import type { Store } from "../../../core/contracts/store.ts";
import { KEYRING } from "../encryption/record.ts";
import { auditing } from "../sql/audit.ts";
import type { Database, Script } from "../sql/script.ts";
import { FORMAT } from "../sql/tables.ts";
import { hadTenants, withFormerUsers } from "./former_users.ts";
import type { Older } from "./upgrading.ts";

export type { Older };

/** Makes a store on a database of any released format. What only an older one needs is loaded only for it. */
export async function upgradable(
  db: Database,
  older: () => Promise<Older>,
  storeOn: (db: Database) => Store,
): Promise<Store> {
  if (await db.format() === FORMAT) {
    const store = storeOn(db);
    return await db.read(hadTenants) ? withFormerUsers(store, db, (script) => db.write(script)) : store;
  }
  const upgrading = new (await import("./upgrading.ts")).Upgrading(db, await older());
  const store = withFormerUsers(storeOn(upgrading), upgrading, (script) => upgrading.amend(script));
  return {
    ...store,
    audit: {
      ...store.audit,
      // An export only reads, and so must not upgrade the store.
      add: (entry) =>
        upgrading.amend(function* (): Script<void> {
          yield auditing(entry);
        }),
    },
    cursors: {
      ...store.cursors,
      // Every process asks this as it starts, which is not worth a copy of the store.
      get: async (name) =>
        name === KEYRING && await db.format() < FORMAT ? undefined : store.cursors.get(name),
    },
  };
}
