import type { SessionRecord } from "../../../core/contracts/store.ts";
import type { Message } from "../../../core/data/message.ts";
import { fromColumn, ownKey, toColumn } from "../sql/columns.ts";
import { all, type Script, sql } from "../sql/script.ts";
import { partIn, recordIn, savePart, saveRecord } from "../sql/sessions.ts";
import { cluesOf, dayOf, tenantOn } from "./clues.ts";
import { forEachRow, unlessDamaged } from "./rows.ts";

interface SessionRow {
  readonly session: string;
  readonly record: string;
}

/** A run's part of a transcript. */
interface Part {
  readonly runId: string;
  readonly tenant: string | null;
  readonly messages: readonly Message[];
}

/** Gives each session to the tenant of its runs. One that several tenants shared becomes a session for each. */
export function upgradeSessions(): Script<void> {
  return forEachRow<SessionRow>(
    "sessions",
    { where: "place IS NULL" },
    (row) => unlessDamaged(upgradeSession(row)),
  );
}

function* upgradeSession({ session, record: column }: SessionRow): Script<void> {
  const { record } = yield* recordIn(column, "session");
  const tenants = Map.groupBy(yield* partsOf(session, record), ({ tenant }) => tenant);
  if (!tenants.size) tenants.set(null, []);
  yield sql`DELETE FROM troupe.sessions WHERE session = ${session}`;
  for (const [tenant, parts] of tenants) {
    const own = { ...record, tenant, ...tenants.size > 1 && (yield* contextOf(parts)) };
    const key = ownKey(own, own.id);
    yield* saveRecord(key, own);
    for (const { runId, messages } of parts) yield* savePart(key, runId, messages);
  }
}

/**
 * A shared summary tells of all tenants, so each starts again from its own turns. A run that is still its session's
 * last writes back the history that it read, which was shared too. So the session knows that run by an alias.
 */
function* contextOf(
  parts: readonly Part[],
): Script<Pick<SessionRecord, "summary" | "messages" | "lastRunId">> {
  const { runId } = parts.at(-1)!;
  const alias = `${runId}-split`;
  yield sql`
    INSERT INTO troupe.run_ids SELECT ${toColumn(alias)}, no FROM troupe.runs WHERE id = ${toColumn(runId)}
    ON CONFLICT DO NOTHING`;
  return { summary: null, messages: parts.flatMap(({ messages }) => messages), lastRunId: alias };
}

/** Leaves out the runs that only made a summary, which had no labels and added nothing. */
function* partsOf(session: string, { userId }: SessionRecord): Script<Part[]> {
  // A pruned run's id may have been used again, in another session.
  const rows = yield* all<{ run_id: string; messages: string; id: string | null; tenant: string | null }>(sql`
    SELECT run_id, messages, id, tenant FROM troupe.transcripts
    LEFT JOIN troupe.runs ON id = run_id AND runs.session LIKE transcripts.session || '%'
    WHERE transcripts.session = ${session} ORDER BY transcripts.no`);
  const clues = rows.some(({ id }) => id === null) ? yield* cluesOf(userId) : [];
  const parts: Part[] = [];
  for (const row of rows) {
    const messages = yield* partIn(row.messages, "transcript");
    const days = messages.map(({ timestamp }) => dayOf(timestamp));
    const tenant = row.id === null ? tenantOn(clues, days) : row.tenant && fromColumn(row.tenant);
    if (messages.length) parts.push({ runId: fromColumn(row.run_id), tenant, messages });
  }
  return parts;
}
