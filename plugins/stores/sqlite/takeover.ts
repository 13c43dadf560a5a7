import type { QueueWorker } from "../../../core/contracts/store.ts";
import { fromColumn } from "../sql/columns.ts";
import { all, type Database, type Script, sql } from "../sql/script.ts";

/** Puts the background runs whose leases have expired back in the queue. */
export async function takeOver(db: Database, worker: QueueWorker): Promise<void> {
  const expired = await db.read(() =>
    all<{ id: string }>(
      sql`SELECT id FROM troupe.runs WHERE status = 'running' AND background = 1 AND expires_at <= troupe.clock()`,
    )
  );
  const ids = expired.map(({ id }) => id).filter((id) => !worker.has(fromColumn(id)));
  if (ids.length) await db.write(() => requeue(ids), { single: true });
}

function* requeue(ids: readonly string[]): Script<void> {
  const rows = yield* all<{ lane: string }>(sql`
    UPDATE troupe.runs SET status = 'pending', owner = NULL, version = version + 1, updated_at = troupe.clock()
    WHERE id IN (SELECT value FROM json_each(${JSON.stringify(ids)}))
      AND status = 'running' AND expires_at <= troupe.clock()
    RETURNING lane`);
  for (const { lane } of rows) yield { due: lane };
}
