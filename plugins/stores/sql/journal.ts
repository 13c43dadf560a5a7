// A row holds all the entries of one append, so that appending is one insert however many there are.

import type { Entry, Lease } from "../../../core/contracts/store.ts";
import { leaseLost, outOfOrder } from "../rules.ts";
import { damaged, parse, toColumn } from "./columns.ts";
import { all, change, one, type Script, sql } from "./script.ts";

export interface JournalRow {
  readonly first_seq: number;
  readonly last_seq: number;
  readonly entries: string;
}

type Packed = [time: string, type: string, key: string, data: object, hash?: string];

export function* begin(run: number, runId: string, entries: readonly Entry[]): Script<void> {
  if (!entries[0]) return;
  if (entries[0].seq !== 1) throw outOfOrder(runId, entries[0].seq);
  yield sql`INSERT INTO troupe.journal VALUES (${run}, 1, ${entries.length}, ${pack(entries)})`;
}

export function* append(lease: Lease, entries: readonly Entry[]): Script<void> {
  if (!entries[0]) return yield* requireHeld(lease);
  const first = entries[0].seq;
  const added = yield* change(sql`
    INSERT INTO troupe.journal
    SELECT no, ${first}, ${first + entries.length - 1}, ${pack(entries)} FROM troupe.runs
    WHERE id = ${toColumn(lease.runId)} AND owner = ${lease.owner} AND ${first - 1} = coalesce(
      (SELECT last_seq FROM troupe.journal WHERE run = no ORDER BY first_seq DESC LIMIT 1), 0) FOR UPDATE`);
  if (added) return;
  yield* requireHeld(lease);
  throw outOfOrder(lease.runId, first);
}

export function* appendUnlessThere(lease: Lease, entries: readonly Entry[]): Script<void> {
  const there = yield* one(sql`
    SELECT no FROM troupe.runs JOIN troupe.journal ON run = no
    WHERE id = ${toColumn(lease.runId)} AND owner = ${lease.owner}
      AND first_seq = ${entries[0]?.seq ?? 0} AND entries = ${pack(entries)}`);
  if (!there) yield* append(lease, entries);
}

export function* read(runId: string, afterSeq: number): Script<Entry[]> {
  const rows = yield* all<JournalRow>(sql`
    SELECT first_seq, last_seq, entries FROM troupe.runs JOIN troupe.journal ON run = no
    WHERE id = ${toColumn(runId)} AND first_seq >= coalesce(
      (SELECT max(first_seq) FROM troupe.journal WHERE run = no AND first_seq <= ${afterSeq + 1}), 0)
    ORDER BY first_seq`);
  const subject = `journal of run "${runId}"`;
  const entries = rows.flatMap((row) => unpack(row, subject)).filter(({ seq }) => seq > afterSeq);
  if (entries.some(({ seq }, index) => seq !== afterSeq + index + 1)) throw damaged(subject);
  return entries;
}

function* requireHeld({ runId, owner }: Lease): Script<void> {
  const held = yield* one(sql`SELECT no FROM troupe.runs WHERE id = ${toColumn(runId)} AND owner = ${owner}`);
  if (!held) throw leaseLost(runId);
}

function pack(entries: readonly Entry[]): string {
  return JSON.stringify(
    entries.map(({ time, type, key, data, hash }): Packed =>
      hash === undefined ? [time, type, key, data] : [time, type, key, data, hash]
    ),
  );
}

function unpack(row: JournalRow, subject: string): Entry[] {
  const packed = parse<Packed[]>(row.entries, subject);
  if (packed.length !== row.last_seq - row.first_seq + 1 || !packed.every(isPacked)) throw damaged(subject);
  return packed.map(([time, type, key, data, hash], index) => {
    const entry = { seq: row.first_seq + index, time, type, key, data };
    return hash === undefined ? entry : { ...entry, hash };
  });
}

function isPacked(value: unknown): boolean {
  return Array.isArray(value) && typeof value[1] === "string" && typeof value[3] === "object";
}
