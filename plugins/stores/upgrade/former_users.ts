// Memories and budgets' accounts are stored under a hash of names that only the team's config knows. So where a
// store had tenants, the migration sets them aside, and each finds its tenant when it is first asked for.

import type { BudgetAccount, Erasure, MemoryScope, Removed, Store } from "../../../core/contracts/store.ts";
import { accountId } from "../sql/budgets.ts";
import { fromColumn, keyOf, ownKey, toColumn, whoseKey } from "../sql/columns.ts";
import type { MemoryRow } from "../sql/memories.ts";
import { all, change, type Database, each, one, type Script, sql } from "../sql/script.ts";
import { USERS } from "../sql/usage.ts";
import { addClue, CLUES, cluesOf, dayOf, tenantOn, tenantsBy, UNKNOWN_TENANT } from "./clues.ts";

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
    INSERT INTO troupe.accounts (id, charged) SELECT '${ASIDE}' || id, charged FROM troupe.accounts`);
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
    async erase(erasure): Promise<Removed> {
      await db.ready();
      const parts: Removed[] = [];
      for (const userId of await db.read(() => usersIn(erasure))) {
        parts.push(await db.write(() => eraseFormer(userId, erasure)));
      }
      parts.push(await store.erase(erasure));
      const total = (kind: keyof Removed): number => parts.reduce((sum, part) => sum + part[kind], 0);
      return { runs: total("runs"), sessions: total("sessions"), memories: total("memories") };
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

/** A tenant's clues come from its runs and its usage. */
function* usersIn({ userId, tenant }: Erasure): Script<(string | null)[]> {
  if (!(yield* hadTenants())) return [];
  if (userId !== undefined) return [userId];
  const rows = yield* all<{ user_id: string | null }>(sql`
    SELECT user_id FROM troupe.runs WHERE tenant = ${toColumn(tenant!)}
    UNION SELECT user_id FROM troupe.usage WHERE rollup_key = ${USERS} AND subject = ${
    keyOf("tenant", tenant!)
  }`);
  return rows.map(({ user_id }) => user_id && fromColumn(user_id));
}

/** Gives what was set aside its tenant, for the erasure to find. What may be theirs or a namesake's goes at once. */
function* eraseFormer(userId: string | null, { tenant, namespaces }: Erasure): Script<Removed> {
  for (const namespace of namespaces) yield* placeMemories({ userId, namespace, tenant: null });
  const clues = yield* cluesOf(userId);
  const theirs = clues.filter((clue) => tenant === undefined || clue.tenant === tenant);
  if (!theirs.length) return { runs: 0, sessions: 0, memories: 0 };
  yield sql`
    DELETE FROM troupe.former_clues WHERE user_key = ${keyOf(userId)} AND tenant = coalesce(${
    tenant === undefined ? null : toColumn(tenant ?? "")
  }, tenant)`;
  // Without these, a namesake in another tenant would get whatever is still set aside.
  if (theirs.length < clues.length) {
    for (const { clue } of theirs) yield* addClue(userId, clue, UNKNOWN_TENANT);
  }
  // A run with no tenant, such as one that made a summary, could read a session that is now a tenant's.
  const days = JSON.stringify(clues.filter((clue) => clue.tenant === null).map(({ clue }) => [clue]));
  const runs = yield* change(sql`
    DELETE FROM troupe.runs WHERE user_id = ${
    userId && toColumn(userId)
  } AND tenant IS NULL AND status = 'completed'
      AND substr(created_at, 1, 10) IN (SELECT value ->> 0 FROM json_array_elements(${days}))
      AND session IS NOT NULL AND NOT EXISTS (SELECT 1 FROM troupe.sessions WHERE sessions.session = runs.session)`);
  const unknown = whoseKey({ userId, tenant: UNKNOWN_TENANT });
  return {
    runs,
    memories: yield* change(sql`DELETE FROM troupe.memories WHERE whose = ${unknown}`),
    sessions: yield* change(sql`
      DELETE FROM troupe.sessions WHERE user_key = ${keyOf(userId, "")} AND tenant = ${UNKNOWN_TENANT}`),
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
        INSERT INTO troupe.memories (scope, id, text, terms, created_at, whose)
        VALUES (${ownKey({ userId, tenant }, namespace)}, ${id}, ${text}, ${terms}, ${created_at},
          ${whoseKey({ userId, tenant })})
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
  const whose = account.user ? whoseKey(account.user) : null;
  yield sql`INSERT INTO troupe.accounts VALUES (${
    accountId(account)
  }, ${charged}, ${whose}) ON CONFLICT DO NOTHING`;
}
