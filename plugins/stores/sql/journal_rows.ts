// A row holds all the entries of one append, so that appending is one insert however many there are.

import type { Entry } from "../../../core/contracts/store.ts";
import type { Message } from "../../../core/data/message.ts";
import { isoTime } from "../../../core/util/time.ts";
import { LAST_TIME } from "../rules.ts";
import { damaged, parse } from "./columns.ts";
import * as lists from "./message_lists.ts";
import { expand, shorten } from "./phrases.ts";
import type { Script } from "./script.ts";

export interface JournalRow {
  readonly first_seq: number;
  readonly last_seq: number;
  readonly entries: string;
}

/** A time as a number counts the milliseconds from the row's last such time. A key of 0 is that of the entry before. */
type Head = [time: string | number, type: string, key: string | 0];
type Packed = [...Head, data: object, hash?: string];
/** An entry whose history is in a shared list. */
type Sharing = [...Head, list: string, rest: Packed];

/** An entry, without its history where that is in the shared `list`. */
interface Item {
  readonly entry: Entry;
  readonly list: string | undefined;
}

/** The history in the entry with which a run read its session, where that is long enough to share. */
export function historyIn({ key, data }: Entry): lists.Shared | undefined {
  if (key !== ":session#0") return undefined;
  return lists.share((data as { result?: { messages?: Message[] } }).result?.messages);
}

export function pack(entries: readonly Entry[]): string {
  return textOf(entries.map((entry) => {
    const list = historyIn(entry)?.id;
    return { list, entry: list ? { ...entry, data: withMessages(entry.data, []) } : entry };
  }));
}

export function* unpack(row: JournalRow, subject: string, known?: lists.MessageList): Script<Entry[]> {
  const entries: Entry[] = [];
  for (const { entry, list } of itemsIn(row, subject)) {
    const history = list && (yield* lists.read(list, subject, known));
    entries.push(history ? { ...entry, data: withMessages(entry.data, history.messages) } : entry);
  }
  return entries;
}

/** The row with each entry in another form. A shared history is not part of it. */
export function recodeRow(row: JournalRow, subject: string, recode: (entry: Entry) => Entry): string {
  return textOf(itemsIn(row, subject).map(({ entry, list }) => ({ entry: recode(entry), list })));
}

function textOf(items: readonly Item[]): string {
  let clock = 0;
  return shorten(JSON.stringify(items.map(({ entry, list }, index): Packed | Sharing => {
    const ms = millisecondsOf(entry.time);
    const time = ms === undefined ? entry.time : ms - clock;
    clock = ms ?? clock;
    const head: Head = [time, entry.type, entry.key === items[index - 1]?.entry.key ? 0 : entry.key];
    const packed: Packed = entry.hash === undefined
      ? [...head, entry.data]
      : [...head, entry.data, entry.hash];
    return list ? [...head, list, packed] : packed;
  })));
}

function itemsIn(row: JournalRow, subject: string): Item[] {
  const all = parse<(Packed | Sharing)[]>(expand(row.entries), subject);
  if (all.length !== row.last_seq - row.first_seq + 1) throw damaged(subject);
  const items: Item[] = [];
  let clock = 0;
  for (const each of all) {
    const list = typeof each?.[3] === "string" ? each[3] : undefined;
    const packed = list ? each[4] : each;
    if (!isPacked(packed)) throw damaged(subject);
    const [when, type, where, data, hash] = packed;
    const time = typeof when === "number" ? timeAt(clock += when) : when;
    const key = where === 0 ? items.at(-1)?.entry.key : where;
    if (typeof time !== "string" || typeof key !== "string") throw damaged(subject);
    const entry = { seq: row.first_seq + items.length, time, type, key, data };
    items.push({ list, entry: hash === undefined ? entry : { ...entry, hash } });
  }
  return items;
}

function isPacked(value: unknown): value is Packed {
  return Array.isArray(value) && typeof value[1] === "string" && typeof value[3] === "object";
}

/** There are none for a time that would not come back spelt as it is. */
function millisecondsOf(time: string): number | undefined {
  const ms = Date.parse(time);
  return timeAt(ms) === time ? ms : undefined;
}

function timeAt(ms: number): string | undefined {
  return ms >= 0 && ms <= LAST_TIME ? isoTime(ms) : undefined;
}

function withMessages(data: object, messages: readonly Message[]): object {
  return { ...data, result: { ...(data as { result: object }).result, messages } };
}
