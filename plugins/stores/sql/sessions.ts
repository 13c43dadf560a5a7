import type { Release, SessionKey, SessionRecord } from "../../../core/contracts/store.ts";
import type { Message } from "../../../core/data/message.ts";
import type { RunStatus } from "../../../core/data/result.ts";
import { sessionBusy } from "../rules.ts";
import { fromColumn, keyOf, parse, toColumn } from "./columns.ts";
import { all, change, one, type Script, sql } from "./script.ts";

/** Names the run that holds a session. A unique index stops the races that this look cannot see. */
export function* requireIdle(session: string | null): Script<void> {
  if (session === null) return;
  const holder = yield* one<{ id: string; status: RunStatus }>(sql`
    SELECT id, status FROM troupe.runs WHERE session = ${session} AND status IN ('pending', 'running', 'waiting')`);
  if (holder) throw sessionBusy(fromColumn(holder.id), holder.status);
}

export function* save(runId: string, { record, added }: NonNullable<Release["session"]>): Script<void> {
  const session = keyOf(record.userId, record.id);
  yield sql`
    INSERT INTO troupe.sessions (session, record) VALUES (${session}, ${JSON.stringify(record)})
    ON CONFLICT (session) DO UPDATE SET record = excluded.record`;
  yield sql`
    INSERT INTO troupe.transcripts (session, run_id, messages)
    VALUES (${session}, ${toColumn(runId)}, ${JSON.stringify(added)})
    ON CONFLICT (session, run_id) DO UPDATE SET messages = excluded.messages`;
}

export function* get({ userId, id }: SessionKey): Script<SessionRecord | undefined> {
  const row = yield* one<{ record: string }>(
    sql`SELECT record FROM troupe.sessions WHERE session = ${keyOf(userId, id)}`,
  );
  return row && parse<SessionRecord>(row.record, `session "${id}"`);
}

export function* transcript({ userId, id }: SessionKey): Script<Message[]> {
  const rows = yield* all<{ messages: string }>(sql`
    SELECT messages FROM troupe.transcripts WHERE session = ${keyOf(userId, id)} ORDER BY no`);
  return rows.flatMap(({ messages }) => parse<Message[]>(messages, `transcript of session "${id}"`));
}

export function* remove({ userId, id }: SessionKey): Script<boolean> {
  const session = keyOf(userId, id);
  yield* requireIdle(session);
  return (yield* change(sql`DELETE FROM troupe.sessions WHERE session = ${session}`)) > 0;
}
