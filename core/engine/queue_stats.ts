import type { BacklogRow, Store } from "../contracts/store.ts";
import type { QueueDepth, QueueStats } from "../data/queue.ts";
import { liveWorkers } from "./presence.ts";

/** Counts a store's unfinished runs, or those of one tenant. The workers serve all tenants. */
export async function queueStats(store: Store, tenant?: string | null): Promise<QueueStats> {
  const [backlog, workers] = await Promise.all([store.backlog(), liveWorkers(store)]);
  const rows = backlog.filter((row) => tenant === undefined || row.tenant === tenant);
  const tenants = [...Map.groupBy(rows, (row) => row.tenant)]
    .map(([tenant, own]) => ({ tenant, ...depthOf(own) }))
    .sort((a, b) => b.pending - a.pending || b.running + b.waiting - a.running - a.waiting);
  const providers = [...Map.groupBy(rows, (row) => row.provider)]
    .flatMap(([provider, own]) => provider === null ? [] : [{ provider, waiting: depthOf(own).waiting }])
    .sort((a, b) => b.waiting - a.waiting);
  return { ...depthOf(rows), workers, tenants, providers };
}

function depthOf(rows: readonly BacklogRow[]): QueueDepth {
  const depth = { pending: 0, running: 0, waiting: 0, oldestPendingMs: 0 };
  for (const { status, count, oldestMs } of rows) {
    depth[status] += count;
    if (status === "pending") depth.oldestPendingMs = Math.max(depth.oldestPendingMs, oldestMs);
  }
  return depth;
}
