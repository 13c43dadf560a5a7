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
import { comparableTime, DEFAULT_PAGE, placeOf, sessionBusy } from "../rules.ts";
import { fromColumn, keyOf, ownKey, parse, toColumn, toLimit } from "./columns.ts";
import type { HistoryCache } from "./history_cache.ts";
import { all, change, join, one, type Script, sql, type Statement } from "./script.ts";
import * as lists from "./message_lists.ts";

/** The part of a session that its next run starts from. The others are named by run id, which has no bare quote. */
const CONTEXT = '"';

/** Names the run that holds a session. A unique index stops the races that this look cannot see. */
export function* requireIdle(session: string | null): Script<void> {
  if (session === null) return;
  const holder = yield* one<{ id: string; status: RunStatus }>(sql`
    SELECT id, status FROM troupe.runs WHERE session = ${session} AND status IN ('pending', 'running', 'waiting')`);
  if (holder) throw sessionBusy(fromColumn(holder.id), holder.status);
}

export function isTenant(tenant: string | null): Statement {
  return tenant === null ? sql`tenant IS NULL` : sql`tenant = ${toColumn(tenant)}`;
}

export function* save(
  runId: string,
  { record, added, replaces }: NonNullable<Release["session"]>,
): Script<void> {
  const session = ownKey(record, record.id);
  const replaced = yield* all<{ no: number }>(sql`
    SELECT no FROM troupe.list_uses WHERE session = ${session} AND part IN (${CONTEXT}, ${toColumn(runId)})`);
  if (replaces !== undefined) replaced.push(...yield* removeParts(session, replaces));
  yield* saveRecord(session, record);
  yield* savePart(session, runId, added);
  for (const { no } of replaced) yield* lists.endUse(no);
}

/** Removes a run's part of the transcript and all later ones, and gives the uses of lists that they had. */
function* removeParts(session: string, runId: string): Script<{ no: number }[]> {
  const from = sql`session = ${session} AND no >= (
    SELECT no FROM troupe.transcripts WHERE session = ${session} AND run_id = ${toColumn(runId)})`;
  const uses = yield* all<{ no: number }>(join([
    sql`SELECT no FROM troupe.list_uses WHERE session = ${session} AND part IN (`,
    "SELECT run_id FROM troupe.transcripts WHERE",
    from,
    ")",
  ]));
  yield join(["DELETE FROM troupe.transcripts WHERE", from]);
  return uses;
}

export function* saveRecord(session: string, record: SessionRecord): Script<void> {
  const { id, userId, tenant, lastRunId, updatedAt } = record;
  const summary = JSON.stringify({ id, userId, tenant, lastRunId, updatedAt });
  const history = lists.share(record.messages);
  const column = history
    ? `#${history.id} ${JSON.stringify({ ...record, messages: [] })}`
    : JSON.stringify(record);
  yield sql`
    INSERT INTO troupe.sessions (session, user_key, tenant, place, summary, record)
    VALUES (${session}, ${keyOf(userId, "")}, ${tenant ? toColumn(tenant) : null}, ${
    placeOf(updatedAt, session)
  },
      ${summary}, ${column})
    ON CONFLICT (session) DO UPDATE SET place = excluded.place, summary = excluded.summary, record = excluded.record`;
  if (history) yield* lists.keep(history, { session, part: CONTEXT });
}

/** Saves a run's part of the transcript. */
export function* savePart(session: string, runId: string, messages: readonly Message[]): Script<void> {
  const [part, list] = [toColumn(runId), lists.share(messages)];
  yield sql`
    INSERT INTO troupe.transcripts (session, run_id, messages)
    VALUES (${session}, ${part}, ${list ? `#${list.id} []` : JSON.stringify(messages)})
    ON CONFLICT (session, run_id) DO UPDATE SET messages = excluded.messages`;
  if (list) yield* lists.keep(list, { session, part });
}

export function* get(key: SessionKey, cache: HistoryCache): Script<SessionRecord | undefined> {
  const [session, subject] = [ownKey(key, key.id), `session "${key.id}"`];
  const row = yield* one<{ record: string }>(
    sql`SELECT record FROM troupe.sessions WHERE session = ${session}`,
  );
  if (!row) return undefined;
  const { record, history } = yield* recordIn(row.record, subject, cache.get(session));
  if (history) cache.set(session, history);
  return record;
}

export function* recordIn(
  column: string,
  subject: string,
  known?: lists.MessageList,
): Script<{ record: SessionRecord; history?: lists.MessageList }> {
  const { list, json } = split(column);
  const record = parse<SessionRecord>(json, subject);
  if (!list) return { record };
  const history = yield* lists.read(list, subject, known);
  return { record: { ...record, messages: history.messages }, history };
}

export function* partIn(column: string, subject: string): Script<readonly Message[]> {
  const { list, json } = split(column);
  return list ? (yield* lists.read(list, subject)).messages : parse<Message[]>(json, subject);
}

export function* transcript(key: SessionKey): Script<Message[]> {
  const subject = `transcript of session "${key.id}"`;
  const rows = yield* all<{ messages: string }>(sql`
    SELECT messages FROM troupe.transcripts WHERE session = ${ownKey(key, key.id)} ORDER BY no`);
  const parts: (readonly Message[])[] = [];
  for (const { messages } of rows) parts.push(yield* partIn(messages, subject));
  return parts.flat();
}

export function* remove(key: SessionKey): Script<boolean> {
  const session = ownKey(key, key.id);
  yield* requireIdle(session);
  return (yield* change(sql`DELETE FROM troupe.sessions WHERE session = ${session}`)) > 0;
}

export function* onlyTenant(userId: string | null): Script<string | null> {
  const { first, last } = (yield* one<{ first: string | null; last: string | null }>(sql`
    WITH own AS NOT MATERIALIZED (
      SELECT tenant FROM troupe.sessions WHERE user_key = ${keyOf(userId, "")} AND tenant IS NOT NULL)
    SELECT (SELECT min(tenant) FROM own) AS first, (SELECT max(tenant) FROM own) AS last`))!;
  return first !== null && first === last ? fromColumn(first) : null;
}

export function* list(
  { userId, tenant, until, after, limit = DEFAULT_PAGE }: SessionQuery,
): Script<SessionPage> {
  const rows = yield* all<{ place: string; summary: string }>(join([
    "SELECT place, summary FROM troupe.sessions WHERE place IS NOT NULL",
    userId === undefined ? "" : sql`AND user_key = ${keyOf(userId, "")}`,
    tenant === undefined ? "" : join(["AND", isTenant(tenant)]),
    until === undefined ? "" : sql`AND place < ${placeOf(comparableTime(until), "")}`,
    after === undefined ? "" : sql`AND place < ${toColumn(after)}`,
    sql`ORDER BY place DESC LIMIT ${toLimit(limit + 1)}`,
  ]));
  const page = rows.slice(0, toLimit(limit));
  return {
    sessions: page.map(({ summary }) => parse<SessionSummary>(summary, "list of sessions")),
    next: rows.length > page.length ? page.at(-1)?.place ?? null : null,
  };
}

/** A column whose messages are in a shared list starts with its id. */
export function split(column: string): { list?: string; json: string } {
  if (!column.startsWith("#")) return { json: column };
  const space = column.indexOf(" ");
  return { list: column.slice(1, space), json: column.slice(space + 1) };
}
