import type { Entry, UsageRow } from "../../../mod.ts";
import { laneOf } from "../../../plugins/queue/lanes.ts";
import { Postgres } from "../../../plugins/stores/postgres/database.ts";
import { one, sql } from "../../../plugins/stores/sql/script.ts";
import { fold } from "../../../plugins/stores/sql/usage_log.ts";
import { Sqlite } from "../../../plugins/stores/sqlite/database.ts";
import { keyOf } from "../../../plugins/stores/sql/columns.ts";
import { pack } from "../../../plugins/stores/sql/journal_rows.ts";
import type { Kind, Place } from "./places.ts";

const TENANTS = 20;
const USERS = 200;

export const USAGE: readonly UsageRow[] = [
  { model: "m", day: "2030-01-01", modelCalls: 1, inputTokens: 9, outputTokens: 1, costUsd: 0.01 },
];

export function entryOf(seq: number): Entry {
  return {
    seq,
    time: "2030-01-01T00:00:00.000Z",
    type: "effect.completed",
    key: `#${seq}`,
    data: { result: "x".repeat(300) },
  };
}

/** Adds runs a second apart, each with a label, a distant timer and a model call. SQL takes seconds, not minutes. */
export function fill(kind: Kind, place: Place, from: number, to: number, status: string): Promise<unknown> {
  const labels = Array.from({ length: TENANTS }, (_, i) => `WHEN ${i} THEN '${keyOf("tenant", `${i}`)}'`);
  const lanes = Array.from(
    { length: TENANTS },
    (_, i) => `WHEN ${i} THEN '${laneOf({ userId: null, labels: { tenant: `${i}` } })}'`,
  );
  const labelled = `'{"tenant":"' || ((i + 1) % ${TENANTS}) || '"}'`;
  const added = `FROM troupe.runs WHERE no > ${from}`;
  return place.exec(`
    WITH RECURSIVE n (i) AS (SELECT ${from} UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ${to})
    INSERT INTO troupe.runs (id, name, user_id, created_at, updated_at, status, background, expires_at, attempts, commands, result,
      version, tenant, labels, lane, begun)
    SELECT 'run ' || i, 'clerk', 'user ' || (i % ${USERS}), ${kind.time}, 0, '${status}', 1, 0, 0, 0, '{}',
      1, (i + 1) % ${TENANTS}, ${labelled}, CASE (i + 1) % ${TENANTS} ${lanes.join(" ")} END, 1 FROM n;
    INSERT INTO troupe.journal SELECT no, 1, 2, '${pack([entryOf(1), entryOf(2)])}' ${added};
    INSERT INTO troupe.run_ids SELECT id, no ${added};
    INSERT INTO troupe.run_labels SELECT no, CASE no % ${TENANTS} ${labels.join(" ")} END ${added};
    INSERT INTO troupe.timers SELECT no, 't', 't', ${Date.parse("2999-01-01")} + no, 0 ${added};
    INSERT INTO troupe.usage_log (user_id, name, labels, calls)
    SELECT user_id, name, labels, '${JSON.stringify(USAGE)}' ${added}`);
}

/** Folds the log of usage that `fill` left, as the appends of real runs would have. */
export async function foldUsage({ location }: Place): Promise<void> {
  const db = await (location.startsWith("postgres") ? Postgres : Sqlite).open(location);
  while (await db.read(() => one(sql`SELECT 1 FROM troupe.usage_log LIMIT 1`))) {
    await db.write(() => fold(5000));
  }
  await db.close();
}
