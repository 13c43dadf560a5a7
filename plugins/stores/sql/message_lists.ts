// Every run of a session records the history that it read, so lists of messages are stored to share. A list is
// its last message and the list before that, each named by a hash of its content. A turn adds only its own rows.

import type { Message } from "../../../core/data/message.ts";
import { sha256 } from "../../../core/util/digest.ts";
import { deepFreeze, isRecord } from "../../../core/util/json.ts";
import { damaged, parse } from "./columns.ts";
import { all, change, one, type Script, sql } from "./script.ts";

/** A shorter list stays in its own row, which is cheaper. */
const SHORTEST_SHARED = 4096;

/** What keeps a list in the store: a run's journal, or a part of a session. */
export type User = { readonly run: number } | { readonly session: string; readonly part: string };

export interface MessageList {
  readonly id: string;
  readonly messages: readonly Message[];
  /** The length of their JSON. */
  readonly size: number;
}

interface Hashed {
  readonly id: string;
  readonly size: number;
}

/** A list that is to be stored. */
export interface Shared {
  readonly id: string;
  readonly messages: readonly Message[];
  /** The ids of the lists that end in each message. */
  readonly ids: readonly string[];
}

const hashed = new WeakMap<Message, Hashed>();
/** The list that last began with a message. The next mostly only adds to it. */
const lastBegun = new WeakMap<Message, Shared>();

/** Names a list of messages, unless it is too short to share or is no such list. */
export function share(given: readonly Message[] | undefined): Shared | undefined {
  if (!Array.isArray(given)) return undefined;
  const messages: Message[] = [...given];
  const last = lastBegun.get(messages[0]);
  let same = 0;
  while (last && same < last.messages.length && messages[same] === last.messages[same]) same++;
  const rest = messages.slice(same);
  if (!rest.every((message) => isRecord(message)) || isShort(messages)) return undefined;
  const ids = last?.ids.slice(0, same) ?? [];
  for (const message of rest) ids.push(hash(`${ids.at(-1) ?? null} ${hashOf(message).id}`));
  const shared = { id: ids.at(-1)!, messages, ids };
  if (rest.every(Object.isFrozen)) lastBegun.set(messages[0], shared);
  return shared;
}

function isShort(messages: readonly Message[]): boolean {
  let size = 0;
  return messages.every((message) => (size += hashOf(message).size) < SHORTEST_SHARED);
}

/** Stores what is missing of a list, from its end backwards. */
export function* keep({ id: list, messages, ids }: Shared, user: User): Script<void> {
  for (let index = ids.length - 1; index >= 0; index--) {
    const { id } = hashOf(messages[index]);
    const added = yield* change(sql`
      INSERT INTO troupe.lists VALUES (${ids[index]}, ${
      ids[index - 1] ?? null
    }, ${id}) ON CONFLICT DO NOTHING`);
    if (!added) break;
    if (yield* one(sql`SELECT 1 FROM troupe.messages WHERE id = ${id}`)) continue;
    yield sql`INSERT INTO troupe.messages VALUES (${id}, ${
      JSON.stringify(messages[index])
    }) ON CONFLICT DO NOTHING`;
  }
  yield "run" in user
    ? sql`INSERT INTO troupe.list_uses (list, run) VALUES (${list}, ${user.run})`
    : sql`INSERT INTO troupe.list_uses (list, session, part) VALUES (${list}, ${user.session}, ${user.part})`;
}

/** Reads a list. Where it starts with the `known` one, only the rest is read. */
export function* read(id: string, subject: string, known?: MessageList): Script<MessageList> {
  if (known?.id === id) return known;
  const rows = yield* all<{ depth: number; parent: string | null; message: string; body: string }>(sql`
    WITH RECURSIVE chain (depth, parent, message) AS (
      SELECT 0, parent, message FROM troupe.lists WHERE id = ${id}
      UNION ALL
      SELECT depth + 1, lists.parent, lists.message FROM chain JOIN troupe.lists ON id = chain.parent
      WHERE chain.parent <> ${known?.id ?? ""}
    )
    SELECT *, (SELECT body FROM troupe.messages WHERE id = message) AS body FROM chain`);
  const first = rows.sort((a, b) => b.depth - a.depth)[0];
  if (!first || (first.parent !== null && first.parent !== known?.id)) throw damaged(subject);
  const messages = first.parent ? [...known!.messages] : [];
  let size = first.parent ? known!.size : 0;
  for (const row of rows) {
    const message = deepFreeze(parse<Message>(row.body, subject));
    hashed.set(message, { id: row.message, size: row.body.length });
    messages.push(message);
    size += row.body.length;
  }
  return { id, messages: Object.freeze(messages), size };
}

/** Removes what was kept only for runs and sessions that are gone. Resolves to whether there may be more. */
export function* sweep(count: number): Script<boolean> {
  const ended = yield* all<{ no: number }>(sql`
    SELECT no FROM troupe.list_uses WHERE run IS NULL AND session IS NULL LIMIT ${count} FOR UPDATE SKIP LOCKED`);
  for (const { no } of ended) yield* endUse(no);
  return ended.length === count;
}

/** Each row is locked before its users are counted, or two that end together would each leave it to the other. */
export function* endUse(no: number): Script<void> {
  const use = yield* one<{ list: string }>(sql`DELETE FROM troupe.list_uses WHERE no = ${no} RETURNING list`);
  for (let id: string | null | undefined = use?.list; id;) {
    yield sql`SELECT 1 FROM troupe.lists WHERE id = ${id} FOR UPDATE`;
    const gone: { parent: string | null; message: string } | undefined = yield* one(sql`
      DELETE FROM troupe.lists WHERE id = ${id}
        AND NOT EXISTS (SELECT 1 FROM troupe.list_uses WHERE list = ${id})
        AND NOT EXISTS (SELECT 1 FROM troupe.lists WHERE parent = ${id})
      RETURNING parent, message`);
    if (!gone) return;
    yield sql`SELECT 1 FROM troupe.messages WHERE id = ${gone.message} FOR UPDATE`;
    yield sql`
      DELETE FROM troupe.messages WHERE id = ${gone.message}
        AND NOT EXISTS (SELECT 1 FROM troupe.lists WHERE message = ${gone.message})`;
    id = gone.parent;
  }
}

function hashOf(message: Message): Hashed {
  let known = hashed.get(message);
  if (known) return known;
  const json = JSON.stringify(message);
  known = { id: hash(json), size: json.length };
  if (Object.isFrozen(message)) hashed.set(message, known);
  return known;
}

function hash(text: string): string {
  return sha256(text, "base64url").slice(0, 27);
}
