import type { SessionSummary, Store } from "../../core/contracts/store.ts";
import { isConflict } from "../../core/data/errors.ts";

const CURSOR = "retention";
const SHORTEST_PERIOD_MS = 1000;
const LONGEST_PERIOD_MS = 30_000;

/** Prunes what is older than `retentionMs`. Of all workers, one does so in each period. */
export async function pruneIfDue(store: Store, retentionMs: number, signal: AbortSignal): Promise<number> {
  const periodMs = Math.min(Math.max(retentionMs, SHORTEST_PERIOD_MS), LONGEST_PERIOD_MS);
  const last = await store.cursors.get(CURSOR);
  const isDue = Math.abs(Date.now() - Number(last ?? 0)) >= periodMs;
  if (isDue && await store.cursors.swap(CURSOR, last, String(Date.now()))) {
    const before = new Date(Date.now() - retentionMs).toISOString();
    await store.prune(before, true);
    await pruneSessions(store, before, signal);
  }
  return periodMs / 2;
}

async function pruneSessions(store: Store, until: string, signal: AbortSignal): Promise<void> {
  let after: string | null | undefined;
  while (after !== null && !signal.aborted) {
    const page = await store.sessions.list({ until, after });
    for (const session of page.sessions) {
      if (!await isIdle(store, session, until)) continue;
      await store.sessions.delete(session).catch((error) => isConflict(error) || Promise.reject(error));
    }
    after = page.next;
  }
}

/** A session stays with a run that has a doubt open, since it is what keeps a later turn from repeating the call. */
async function isIdle(store: Store, session: SessionSummary, until: string): Promise<boolean> {
  const record = await store.sessions.get(session);
  for (const { runId } of record?.doubts ?? []) if (await store.get(String(runId))) return false;
  return record !== undefined && record.updatedAt < until;
}
