import type { Erasure, Removed, Whose } from "../../../core/contracts/store.ts";
import { tenantOf } from "../../../core/data/tenant.ts";
import { covers, withPseudonyms } from "../rules.ts";
import { auditing, type AuditRow, entryOf } from "./audit.ts";
import { inBatches } from "./batches.ts";
import { fromColumn, keyOf, parse, toColumn, whoseKey } from "./columns.ts";
import { sweepAll } from "./removal.ts";
import { all, change, type Database, join, type Script, sql, type Statement } from "./script.ts";
import { isTenant } from "./sessions.ts";
import { disown, FULL, type FullRow } from "./usage.ts";
import { fold, lockRollups } from "./usage_log.ts";

const KEY_LENGTH = keyOf().length;

/** Works in short transactions. Each does no harm when it is repeated. */
export async function erase(db: Database, erasure: Erasure): Promise<Removed> {
  const { userId, tenant } = erasure;
  const inTenant = tenant === undefined ? "TRUE" : isTenant(tenant);
  const theirs = (ofUser: Statement): Statement =>
    join([userId === undefined ? "TRUE" : ofUser, "AND", inTenant]);
  const [user, userKey] = [toColumn(userId ?? ""), keyOf(userId ?? null, "")];

  await db.write(() => begin(erasure));
  const runs = await removeAll(db, "runs", theirs(sql`user_id = ${user}`));
  const sessions = await removeAll(db, "sessions", theirs(sql`user_key = ${userKey}`));
  const memories = await removeAll(db, "memories", theirMemories(erasure));
  await sweepAll(db);
  await pseudonymise(db, erasure, theirs(sql`(user_id = ${user} OR actor = ${user})`));
  await disownUsage(db, erasure);
  await db.scrub();
  return { runs, sessions, memories };
}

function* begin(erasure: Erasure): Script<void> {
  yield auditing(erasure.audit);
  for (const table of ["accounts", "cursors"]) {
    yield join([`DELETE FROM troupe.${table} WHERE`, isWhose(erasure)]);
  }
}

/** A column `whose` has the key of a user, and then that of their tenant, if they have one. */
function isWhose({ userId, tenant }: Whose): Statement {
  if (userId === undefined) return join([`substr(whose, ${KEY_LENGTH + 1})`, sql`= ${keyOf(tenant!)}`]);
  const key = whoseKey({ userId, tenant: tenant ?? null });
  return join([tenant === undefined ? `substr(whose, 1, ${KEY_LENGTH})` : "whose", sql`= ${key}`]);
}

/** A memory that an earlier format wrote has no `whose`, and no tenant. Only its scope tells whose it is. */
function theirMemories(erasure: Erasure): Statement {
  const { userId, tenant, namespaces } = erasure;
  const scopes = userId === undefined || tenant ? [] : namespaces.map((name) => keyOf(userId, name));
  return join(["(", join([isWhose(erasure), ...scopes.map((scope) => sql`scope = ${scope}`)], " OR "), ")"]);
}

async function removeAll(db: Database, table: string, which: Statement): Promise<number> {
  let removed = 0;
  await forEachBatch<{ no: number }>(db, table, "no", which, async (rows) => {
    const range = sql`AND no >= ${rows[0].no} AND no <= ${rows.at(-1)!.no}`;
    removed += await db.write(() => change(join([`DELETE FROM troupe.${table} WHERE`, which, range])));
  });
  return removed;
}

function pseudonymise(db: Database, erasure: Erasure, which: Statement): Promise<void> {
  return forEachBatch<AuditRow>(db, "audit", "*", which, (rows) =>
    db.write(function* (): Script<void> {
      for (const row of rows) {
        const { by, userId, labels } = withPseudonyms(entryOf(row), erasure);
        yield sql`
          UPDATE troupe.audit SET actor = ${by && toColumn(by)}, user_id = ${userId && toColumn(userId)},
            labels = ${JSON.stringify(labels)}
          WHERE no = ${row.no}`;
      }
    }));
}

/** Looks for rows without a lock, oldest first. */
function forEachBatch<Row extends { no: number }>(
  db: Database,
  table: string,
  columns: string,
  which: Statement,
  handle: (rows: Row[]) => Promise<void>,
): Promise<void> {
  let after = 0;
  return inBatches(async (size) => {
    const page = sql`AND no > ${after} ORDER BY no LIMIT ${size}`;
    const rows = await db.read(() =>
      all<Row>(join([`SELECT ${columns} FROM troupe.${table} WHERE`, which, page]))
    );
    if (!rows.length) return false;
    await handle(rows);
    after = rows.at(-1)!.no;
    return rows.length === size;
  });
}

async function disownUsage(db: Database, whose: Whose): Promise<void> {
  await inBatches((size) => db.write(() => fold(size)));
  let after = "";
  await inBatches(async (size) => {
    const rows = await db.write(() => disownSome(whose, after, size));
    after = rows.at(-1)?.id ?? "";
    return rows.length === size;
  });
}

/** Resolves to the rows that it looked at. */
function* disownSome(whose: Whose, after: string, count: number): Script<FullRow[]> {
  yield* lockRollups();
  const rows = yield* all<FullRow>(join([
    // The expression keeps a walk over all users on the index of ids.
    whose.userId === undefined
      ? sql`SELECT * FROM troupe.usage WHERE rollup_key || '' = ${FULL}`
      : sql`SELECT * FROM troupe.usage WHERE rollup_key = ${FULL} AND subject = ${keyOf(whose.userId, "")}`,
    sql`AND id > ${after} ORDER BY id LIMIT ${count}`,
  ]));
  yield* disown(
    rows.filter(({ user_id, labels }) =>
      covers(whose, user_id && fromColumn(user_id), tenantOf({ labels: parse(labels, "usage") }))
    ),
  );
  return rows;
}
