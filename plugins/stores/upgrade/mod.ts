// All that knows the tables of formats 1 and 2. Such a store is read through an upgraded copy, which is private
// to the process, and is itself upgraded by the first write.

import type { Store } from "../../../core/contracts/store.ts";
import type { Database } from "../sql/script.ts";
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
  return withFormerUsers(storeOn(upgrading), upgrading, (script) => upgrading.amend(script));
}
