import type { Entry, Lease } from "../../../core/contracts/store.ts";
import { leaseLost, outOfOrder, pageOf } from "../rules.ts";
import { damaged, toColumn } from "./columns.ts";
import type { HistoryCache } from "./history_cache.ts";
import { historyIn, type JournalRow, pack, unpack } from "./journal_rows.ts";
import * as lists from "./message_lists.ts";
import { all, one, type Script, sql, type Statement } from "./script.ts";

const MOST_ROWS_A_PAGE = 512;
const ROW_BYTES = 256 * 1024;

/** A fork or an import comes with a whole journal, which is cut into rows that can be read a page at a time. */
export function* begin(run: number, runId: string, entries: readonly Entry[]): Script<void> {
  if (entries[0] && entries[0].seq !== 1) throw outOfOrder(runId, entries[0].seq);
  for (let done = 0; done < entries.length;) {
    const part = entries.length === 1 ? entries : pageOf(entries, done, ROW_BYTES);
    yield sql`INSERT INTO troupe.journal VALUES (${run}, ${done + 1}, ${done + part.length}, ${pack(part)})`;
    done += part.length;
  }
  for (const history of entries.map(historyIn)) if (history) yield* lists.keep(history, { run });
}

/** It is one statement, unless an entry has a history to share. */
export function* append(lease: Lease, entries: readonly Entry[]): Script<void> {
  if (!entries[0]) return void (yield* requireHeld(lease));
  if (!(yield insertion(lease, entries)).changes) {
    yield* requireHeld(lease);
    throw outOfOrder(lease.runId, entries[0].seq);
  }
  for (const entry of entries) {
    const history = historyIn(entry);
    if (history) yield* lists.keep(history, { run: yield* requireHeld(lease) });
  }
}

/** Adds no row unless the lease is held and the entries follow the last. */
function insertion(lease: Lease, entries: readonly Entry[]): Statement {
  const first = entries[0].seq;
  return sql`
    INSERT INTO troupe.journal
    SELECT no, ${first}, ${first + entries.length - 1}, ${pack(entries)} FROM troupe.runs
    WHERE id = ${toColumn(lease.runId)} AND owner = ${lease.owner} AND ${first - 1} = coalesce(
      (SELECT last_seq FROM troupe.journal WHERE run = no ORDER BY first_seq DESC LIMIT 1), 0) FOR UPDATE`;
}

/** Whether this very append has been made. */
export function* has(runId: string, entries: readonly Entry[]): Script<boolean> {
  const there = yield* one(sql`
    SELECT no FROM troupe.runs JOIN troupe.journal ON run = no
    WHERE id = ${toColumn(runId)} AND first_seq = ${entries[0]?.seq ?? 0} AND entries = ${pack(entries)}`);
  return there !== undefined;
}

/** The entries after `afterSeq`, up to the end of the row that has `toSeq`. */
export function* read(
  runId: string,
  afterSeq: number,
  cache: HistoryCache,
  toSeq = Number.MAX_SAFE_INTEGER,
): Script<Entry[]> {
  const rows = yield* all<JournalRow & { session: string | null }>(sql`
    SELECT session, first_seq, last_seq, entries FROM troupe.runs JOIN troupe.journal ON run = no
    WHERE id = ${
    toColumn(runId)
  } AND first_seq <= ${toSeq} AND last_seq > ${afterSeq} AND first_seq >= coalesce(
      (SELECT max(first_seq) FROM troupe.journal WHERE run = no AND first_seq <= ${afterSeq + 1}), 0)
    ORDER BY first_seq`);
  return yield* entriesIn(runId, rows, afterSeq, cache);
}

/** The entries after `afterSeq` in rows that follow one another. */
export function* entriesIn(
  runId: string,
  rows: readonly (JournalRow & { session: string | null })[],
  afterSeq: number,
  cache: HistoryCache,
): Script<Entry[]> {
  const subject = `journal of run "${runId}"`;
  const entries: Entry[] = [];
  for (const row of rows) {
    for (const entry of yield* unpack(row, subject, cache.get(row.session))) {
      if (entry.seq > afterSeq) entries.push(entry);
    }
  }
  if (entries.some(({ seq }, index) => seq !== afterSeq + index + 1)) throw damaged(subject);
  return entries;
}

/** Both databases know a text's size without reading it. */
export function* page(
  runId: string,
  afterSeq: number,
  cache: HistoryCache,
  maxBytes: number,
): Script<Entry[]> {
  const rows = yield* all<{ first_seq: number; bytes: number }>(sql`
    WITH wanted AS (SELECT no FROM troupe.runs WHERE id = ${toColumn(runId)})
    SELECT first_seq, octet_length(entries) AS bytes FROM troupe.journal
    WHERE run = (SELECT no FROM wanted) AND last_seq > ${afterSeq} AND first_seq >= coalesce((
      SELECT max(first_seq) FROM troupe.journal
      WHERE run = (SELECT no FROM wanted) AND first_seq <= ${afterSeq + 1}), 0)
    ORDER BY first_seq LIMIT ${MOST_ROWS_A_PAGE}`);
  let total = 0;
  const last = rows.find(({ bytes }) => (total += bytes) >= maxBytes) ?? rows.at(-1);
  return last ? pageOf(yield* read(runId, afterSeq, cache, last.first_seq), 0, maxBytes) : [];
}

/** Resolves to the run's number. */
export function* requireHeld({ runId, owner }: Lease): Script<number> {
  const held = yield* one<{ no: number }>(sql`
    SELECT no FROM troupe.runs WHERE id = ${toColumn(runId)} AND owner = ${owner} FOR UPDATE`);
  if (!held) throw leaseLost(runId);
  return held.no;
}
