import type {
  Release,
  SessionKey,
  SessionPage,
  SessionQuery,
  SessionRecord,
  SessionSummary,
} from "../../../core/contracts/store.ts";
import type { Message } from "../../../core/data/message.ts";
import type { RunStatus } from "../../../core/data/result.ts";
import { DEFAULT_PAGE, placeOf, sessionBusy } from "../rules.ts";
import { fromColumn, keyOf, ownKey, parse, toColumn, toLimit } from "./columns.ts";
import type { HistoryCache } from "./history_cache.ts";
import * as lists from "./message_lists.ts";
import { all, change, join, one, type Script, sql } from "./script.ts";

/** The part of a session that its next run starts from. The others are named by run id, which has no bare quote. */
const CONTEXT = '"';

/** Names the run that holds a session. A unique index stops the races that this look cannot see. */
export function* requireIdle(session: string | null): Script<void> {
  if (session === null) return;
  const holder = yield* one<{ id: string; status: RunStatus }>(sql`
    SELECT id, status FROM troupe.runs WHERE session = ${session} AND status IN ('pending', 'running', 'waiting')`);
  if (holder) throw sessionBusy(fromColumn(holder.id), holder.status);
}

export function* save(runId: string, { record, added }: NonNullable<Release["session"]>): Script<void> {
  const session = ownKey(record, record.id);
  const part = toColumn(runId);
  const [history, own] = [lists.share(record.messages), lists.share(added)];
  const context = history
    ? `#${history.id} ${JSON.stringify({ ...record, messages: [] })}`
    : JSON.stringify(record);
  const turn = own ? `#${own.id} []` : JSON.stringify(added);
  yield sql`
    INSERT INTO troupe.sessions (session, record) VALUES (${session}, ${context})
    ON CONFLICT (session) DO UPDATE SET record = excluded.record`;
  yield sql`
    INSERT INTO troupe.transcripts (session, run_id, messages) VALUES (${session}, ${part}, ${turn})
    ON CONFLICT (session, run_id) DO UPDATE SET messages = excluded.messages`;
  yield* index(session, record);

  const replaced = yield* all<{ no: number }>(sql`
    SELECT no FROM troupe.list_uses WHERE session = ${session} AND part IN (${CONTEXT}, ${part})`);
  if (history) yield* lists.keep(history, { session, part: CONTEXT });
  if (own) yield* lists.keep(own, { session, part });
  for (const { no } of replaced) yield* lists.endUse(no);
}

export function* get(key: SessionKey, cache: HistoryCache): Script<SessionRecord | undefined> {
  const [session, subject] = [ownKey(key, key.id), `session "${key.id}"`];
  const row = yield* one<{ record: string }>(
    sql`SELECT record FROM troupe.sessions WHERE session = ${session}`,
  );
  if (!row) return undefined;
  const { list, json } = split(row.record);
  const record = parse<SessionRecord>(json, subject);
  if (!list) return record;
  const history = yield* lists.read(list, subject, cache.get(session));
  cache.set(session, history);
  return { ...record, messages: history.messages };
}

export function* transcript(key: SessionKey): Script<Message[]> {
  const subject = `transcript of session "${key.id}"`;
  const rows = yield* all<{ messages: string }>(sql`
    SELECT messages FROM troupe.transcripts WHERE session = ${ownKey(key, key.id)} ORDER BY no`);
  const parts: (readonly Message[])[] = [];
  for (const { list, json } of rows.map(({ messages }) => split(messages))) {
    parts.push(list ? (yield* lists.read(list, subject)).messages : parse<Message[]>(json, subject));
  }
  return parts.flat();
}

export function* remove(key: SessionKey): Script<boolean> {
  const session = ownKey(key, key.id);
  yield* requireIdle(session);
  return (yield* change(sql`DELETE FROM troupe.sessions WHERE session = ${session}`)) > 0;
}

/** Whether any session is missing from the index, or was last written in format 1. */
export function* hasStale(): Script<boolean> {
  return (yield* one(sql`SELECT 1 FROM troupe.session_index WHERE stale = 1 LIMIT 1`)) !== undefined;
}

/** Indexes stale sessions, and resolves to whether there may be more. */
export function* reindex(count: number): Script<boolean> {
  const stale = yield* all<{ session: string }>(sql`
    SELECT session FROM troupe.session_index WHERE stale = 1 ORDER BY session LIMIT ${count} FOR UPDATE`);
  for (const { session } of stale) {
    const row = yield* one<{ record: string }>(
      sql`SELECT record FROM troupe.sessions WHERE session = ${session}`,
    );
    const record = row && readable(row.record);
    if (record) yield* index(session, record);
    else yield sql`UPDATE troupe.session_index SET stale = 0 WHERE session = ${session}`;
  }
  return stale.length === count;
}

export function* list({ userId, after, limit = DEFAULT_PAGE }: SessionQuery): Script<SessionPage> {
  const rows = yield* all<{ place: string; summary: string }>(join([
    "SELECT place, summary FROM troupe.session_index WHERE place IS NOT NULL",
    userId === undefined ? "" : sql`AND user_key = ${keyOf(userId, "")}`,
    after === undefined ? "" : sql`AND place < ${toColumn(after)}`,
    sql`ORDER BY place DESC LIMIT ${toLimit(limit + 1)}`,
  ]));
  const page = rows.slice(0, toLimit(limit));
  return {
    sessions: page.map(({ summary }) => parse<SessionSummary>(summary, "list of sessions")),
    next: rows.length > page.length ? page.at(-1)?.place ?? null : null,
  };
}

function* index(session: string, { id, userId, tenant, lastRunId, updatedAt }: SessionRecord): Script<void> {
  const summary = JSON.stringify({ id, userId, tenant, lastRunId, updatedAt });
  yield sql`
    UPDATE troupe.session_index
    SET stale = 0, user_key = ${keyOf(userId, "")}, place = ${
    placeOf(updatedAt, session)
  }, summary = ${summary}
    WHERE session = ${session}`;
}

/** A damaged session must not keep the others from being listed. */
function readable(column: string): SessionRecord | undefined {
  try {
    return parse<SessionRecord>(split(column).json, "session");
  } catch {
    return undefined;
  }
}

/** A column whose messages are in a shared list starts with its id. That is not JSON, so format 1 refuses it. */
function split(column: string): { list?: string; json: string } {
  if (!column.startsWith("#")) return { json: column };
  const space = column.indexOf(" ");
  return { list: column.slice(1, space), json: column.slice(space + 1) };
}
