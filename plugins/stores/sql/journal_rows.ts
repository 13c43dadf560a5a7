// A row holds all the entries of one append, so that appending is one insert however many there are.

import type { Entry } from "../../../core/contracts/store.ts";
import type { Message } from "../../../core/data/message.ts";
import { damaged, parse } from "./columns.ts";
import * as lists from "./message_lists.ts";
import type { Script } from "./script.ts";

export interface JournalRow {
  readonly first_seq: number;
  readonly last_seq: number;
  readonly entries: string;
}

type Packed = [time: string, type: string, key: string, data: object, hash?: string];
/** An entry whose history is in a shared list. */
type Sharing = [time: string, type: string, key: string, list: string, rest: Packed];

/** The history in the entry with which a run read its session, where that is long enough to share. */
export function historyIn({ key, data }: Entry): lists.Shared | undefined {
  if (key !== ":session#0") return undefined;
  return lists.share((data as { result?: { messages?: Message[] } }).result?.messages);
}

export function pack(entries: readonly Entry[]): string {
  return JSON.stringify(entries.map(packEntry));
}

export function* unpack(row: JournalRow, subject: string, known?: lists.MessageList): Script<Entry[]> {
  const all = parse<(Packed | Sharing)[]>(row.entries, subject);
  if (all.length !== row.last_seq - row.first_seq + 1) throw damaged(subject);
  const entries: Entry[] = [];
  for (const each of all) {
    const list = typeof each?.[3] === "string" ? each[3] : undefined;
    const packed = list ? each[4] : each;
    if (!isPacked(packed)) throw damaged(subject);
    const [time, type, key, rest, hash] = packed;
    const data = list ? withMessages(rest, (yield* lists.read(list, subject, known)).messages) : rest;
    const entry = { seq: row.first_seq + entries.length, time, type, key, data };
    entries.push(hash === undefined ? entry : { ...entry, hash });
  }
  return entries;
}

function isPacked(value: unknown): value is Packed {
  return Array.isArray(value) && typeof value[1] === "string" && typeof value[3] === "object";
}

function packEntry(entry: Entry): Packed | Sharing {
  const { time, type, key, hash } = entry;
  const history = historyIn(entry);
  const data = history ? withMessages(entry.data, []) : entry.data;
  const packed: Packed = hash === undefined ? [time, type, key, data] : [time, type, key, data, hash];
  return history ? [time, type, key, history.id, packed] : packed;
}

function withMessages(data: object, messages: readonly Message[]): object {
  return { ...data, result: { ...(data as { result: object }).result, messages } };
}
