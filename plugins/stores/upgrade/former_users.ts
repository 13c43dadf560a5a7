// Memories and budgets' accounts are stored under a hash of names that only the team's config knows. So where a
// store had tenants, the migration sets them aside, and each finds its tenant when it is first asked for.

import type { BudgetAccount, MemoryScope, Store } from "../../../core/contracts/store.ts";
import { accountId } from "../sql/budgets.ts";
import { fromColumn, keyOf, ownKey } from "../sql/columns.ts";
import type { MemoryRow } from "../sql/memories.ts";
import { all, type Database, each, one, type Script, sql } from "../sql/script.ts";
import { CLUES, cluesOf, dayOf, tenantOn, tenantsBy } from "./clues.ts";

/** Starts the scope of a memory, and the id of an account, that was set aside. */
const ASIDE = "former";

export function* hadTenants(): Script<boolean> {
  return (yield* one(sql`SELECT 1 FROM troupe.marks WHERE name = 'had tenants'`)) !== undefined;
}

export function* setAside(): Script<void> {
  if (!(yield* one(sql`SELECT 1 FROM troupe.former_clues WHERE tenant <> '' LIMIT 1`))) {
    return yield* each("DROP TABLE troupe.former_clues");
  }
  yield* each(`
    INSERT INTO troupe.marks VALUES ('had tenants', 1);
    UPDATE troupe.memories SET scope = '${ASIDE}' || scope;
    INSERT INTO troupe.accounts SELECT '${ASIDE}' || id, charged FROM troupe.accounts`);
}

/** Gives another store the clues that what was set aside in this one still needs. */
export function* copyClues(read: <T>(script: Script<T>) => T): Script<void> {
  if (!read(hadTenants())) return;
  yield* each(`${CLUES}; INSERT INTO troupe.marks VALUES ('had tenants', 1) ON CONFLICT DO NOTHING`);
  for (
    const { user_key, clue, tenant } of read(
      all<Record<string, string>>(sql`SELECT * FROM troupe.former_clues`),
    )
  ) {
    yield sql`INSERT INTO troupe.former_clues VALUES (${user_key}, ${clue}, ${tenant}) ON CONFLICT DO NOTHING`;
  }
}

/** `amend` writes to what `db` reads. */
export function withFormerUsers(
  store: Store,
  db: Database,
  amend: (script: () => Script<void>) => Promise<void>,
): Store {
  const { memories, reserve } = store;

  async function placed(scope: MemoryScope): Promise<void> {
    const aside = sql`SELECT 1 FROM troupe.memories WHERE scope = ${asideKey(scope)} LIMIT 1`;
    if (await db.read(() => one(aside))) await amend(() => placeMemories(scope));
  }

  return {
    ...store,
    memories: {
      add: (scope, memory) => placed(scope).then(() => memories.add(scope, memory)),
      search: (scope, query, limit) => placed(scope).then(() => memories.search(scope, query, limit)),
      list: (scope, limit) => placed(scope).then(() => memories.list(scope, limit)),
      remove: (scope, id) => placed(scope).then(() => memories.remove(scope, id)),
    },
    async reserve(lease, most, accounts): ReturnType<Store["reserve"]> {
      for (const account of accounts) {
        const start = await db.read(() => formerCharge(account));
        if (start) await amend(() => openAccount(account, start));
      }
      return await reserve(lease, most, accounts);
    },
  };
}

function asideKey({ userId, namespace }: MemoryScope): string {
  return ASIDE + keyOf(userId, namespace);
}

function* placeMemories(scope: MemoryScope): Script<void> {
  const { userId, namespace } = scope;
  const clues = yield* cluesOf(userId);
  const rows = yield* all<MemoryRow & { no: number }>(sql`
    DELETE FROM troupe.memories WHERE scope = ${asideKey(scope)} RETURNING *`);
  for (const { id, text, terms, created_at } of rows.sort((a, b) => a.no - b.no)) {
    const makers = tenantsBy(clues, [fromColumn(id)]);
    for (const tenant of makers.length ? makers : [tenantOn(clues, [dayOf(created_at)])]) {
      yield sql`
        INSERT INTO troupe.memories (scope, id, text, terms, created_at)
        VALUES (${ownKey({ userId, tenant }, namespace)}, ${id}, ${text}, ${terms}, ${created_at})
        ON CONFLICT DO NOTHING`;
    }
  }
}

/**
 * What a tenant's user had spent, unless their new account is open. Its key is the old one, with the tenant
 * after it. Tenants that shared a user id each start from all of it, so that no budget is passed.
 */
function* formerCharge(account: BudgetAccount): Script<number | undefined> {
  const [name, userId, period, tenant] = account.key.startsWith("[") ? JSON.parse(account.key) : [];
  if (tenant === undefined) return undefined;
  const former = ASIDE + accountId({ ...account, key: JSON.stringify([name, userId, period]) });
  const row = yield* one<{ charged: number }>(sql`
    SELECT charged FROM troupe.accounts
    WHERE id = ${former} AND NOT EXISTS (SELECT 1 FROM troupe.accounts WHERE id = ${accountId(account)})`);
  return row && (yield* cluesOf(userId)).some((clue) => clue.tenant === tenant) ? row.charged : undefined;
}

function* openAccount(account: BudgetAccount, charged: number): Script<void> {
  yield sql`INSERT INTO troupe.accounts VALUES (${accountId(account)}, ${charged}) ON CONFLICT DO NOTHING`;
}
