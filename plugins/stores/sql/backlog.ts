import type { BacklogRow } from "../../../core/contracts/store.ts";
import { fromColumn } from "./columns.ts";
import { all, type Script, sql } from "./script.ts";

type Row = Omit<BacklogRow, "oldestMs"> & { readonly age: number };

/** It walks the index of statuses, so the runs that have ended cost nothing. */
export function* backlog(): Script<BacklogRow[]> {
  const rows = yield* all<Row>(sql`
    SELECT tenant, status, CASE status WHEN 'waiting' THEN parked_on END AS provider, count(*) AS count,
      troupe.clock() - min(updated_at) AS age
    FROM troupe.runs WHERE status IN ('pending', 'running', 'waiting') GROUP BY 1, 2, 3`);
  return rows.map(({ tenant, status, provider, count, age }) => ({
    tenant: tenant && fromColumn(tenant),
    status,
    provider: provider && fromColumn(provider),
    count,
    oldestMs: Math.max(0, age),
  }));
}
