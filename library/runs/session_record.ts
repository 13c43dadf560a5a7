import { shown } from "../../actors/agent/shorten.ts";
import type { Release } from "../../core/contracts/store.ts";
import type { State } from "../../core/data/state.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import type { Execution } from "../../core/engine/execution.ts";
import { now } from "../../core/util/time.ts";

/** The session as a run leaves it. A turn that waits joins the transcript, and the context once it has ended. */
export async function sessionAfter(
  execution: Execution,
  state: State,
  status: Release["status"],
  resumed: boolean,
): Promise<Release["session"]> {
  const { id: lastRunId, sessionId: id, userId, history, store, secrets, beforeUndo } = execution;
  // A run that ended before it had read its session must not overwrite it.
  if (id === null || !history || status === "pending" || beforeUndo) return undefined;
  const before = new Set(history.messages.map((message) => message.id));
  const known = new Set(history.messages);
  // A user's machine adds messages that have not been through the journal.
  const messages = state.messages.map((message) =>
    known.has(message) ? message : secrets.redactJson(message)
  );
  const added = messages.filter((message) => !before.has(message.id));
  const key = { id, userId, tenant: tenantOf(execution.subject) };
  const stored = resumed && await store.session(key);
  // Where the session went on without this run, its late end joins the transcript and leaves the context alone.
  if (stored && ![lastRunId, history.lastRunId].includes(stored.lastRunId)) return { record: stored, added };
  const record = { ...key, lastRunId, updatedAt: now() };
  if (status === "waiting") {
    return { record: { ...record, summary: history.summary, messages: history.messages }, added };
  }
  const { keptFrom, sideEffects } = state.compaction;
  const summary = sideEffects ? `${state.compaction.summary}\n\n${sideEffects}` : state.compaction.summary;
  const kept = messages
    .map((message, index) => shown(message, index, state.compaction))
    .filter(({ role }, index) => index >= keptFrom || role === "system");
  return { record: { ...record, summary, messages: kept }, added };
}
