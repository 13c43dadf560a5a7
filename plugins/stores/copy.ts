import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { StoreError } from "../../core/data/errors.ts";
import { KEYRING, mergedRecord } from "./encryption/record.ts";
import { Postgres } from "./postgres/database.ts";
import { isActive } from "./rules.ts";
import { fromColumn, keyOf, toColumn } from "./sql/columns.ts";
import * as lists from "./sql/message_lists.ts";
import type { RunRow } from "./sql/runs.ts";
import { all, change, one, type Script, sql, type Value } from "./sql/script.ts";
import { requireIdle } from "./sql/sessions.ts";
import { FORMAT } from "./sql/tables.ts";
import { addition } from "./sql/usage.ts";
import { lockRollups } from "./sql/usage_log.ts";
import { explain } from "./sqlite/failures.ts";
import { openFile } from "./sqlite/file.ts";
import { formatOf } from "./sqlite/format.ts";
import { copyClues } from "./upgrade/former_users.ts";
import { olderDatabase } from "./upgrade/postgres.ts";
import { olderFile } from "./upgrade/sqlite.ts";
import type { View } from "./upgrade/view.ts";
import type { Sums } from "./usage.ts";

/** What `copyStore` added to the database. */
export interface CopyCounts {
  /** Runs. */
  runs: number;
  /** The entries of their journals. */
  entries: number;
  /** Their commands, such as answers and cancellations. */
  commands: number;
  /** Sessions, each with its transcript. */
  sessions: number;
  /** Memories. */
  memories: number;
  /** The runs, sessions and memories that it already had, and which were left as they were. */
  skipped: number;
}

type Row = Record<string, Value>;

/** The file. */
interface Source {
  /** A table's rows oldest first: all of them, or those with a value in a column. */
  rows(table: string, column?: string, value?: Value): Iterable<Row>;
  read<T>(script: Script<T>): T;
}

/** Copies a record with all that belongs to it, and counts them, unless the target has it. */
type Copier = (row: Row, source: Source) => Script<Partial<CopyCounts> | undefined>;

const PAGE = 32;
const NUMBERED = ["runs", "sessions", "transcripts", "memories"];

export async function copy(sqlitePath: string, postgresUrl: string): Promise<CopyCounts> {
  const path = resolve(sqlitePath);
  if (!existsSync(path)) throw new StoreError(`There is no store at ${path}.`, { code: "not_found" });
  const opened = await openFile(path);
  let view: View | undefined;
  let target: Postgres | undefined;
  try {
    if (formatOf(opened, path) < FORMAT) view = await olderFile(path).view();
    target = await Postgres.open(postgresUrl);
    if (await target.format() < FORMAT) await olderDatabase(target).migrate();
    const file = view?.connection ?? opened;
    const read = <T>(script: Script<T>): T => explained(path, () => file.run(script));
    // Everything is read as it was at one instant.
    file.exec("BEGIN");
    const source: Source = { read, rows: (...args) => rowsOf(read, ...args) };
    await target.overhaul(() => copyKeyring(source));
    await target.overhaul(() => copyClues(read));
    await target.overhaul(() => copySpending(source));
    return await copyAll(source, target);
  } finally {
    view?.close();
    opened.close();
    await target?.close();
  }
}

async function copyAll(source: Source, target: Postgres): Promise<CopyCounts> {
  const counts: CopyCounts = { runs: 0, entries: 0, commands: 0, sessions: 0, memories: 0, skipped: 0 };
  for (const table of ["cursors", "audit"]) {
    for (const row of source.rows(table)) await target.write(() => insert(table, row));
  }
  // Sessions and memories go first, as a worker may take a run the moment that it is there.
  const copiers: Record<string, Copier> = { sessions: copySession, memories: copyMemory, runs: copyRun };
  for (const [table, copier] of Object.entries(copiers)) {
    for (const row of source.rows(table)) {
      const added = await target.write(() => copier(row, source)) ?? { skipped: 1 };
      for (const [kind, count] of Object.entries(added)) counts[kind as keyof CopyCounts] += count;
    }
  }
  return counts;
}

/** Encrypted rows are copied as they are, so the database needs the file's keys from now on. */
function* copyKeyring(source: Source): Script<void> {
  const id = keyOf(null, KEYRING);
  const [ofFile] = source.rows("cursors", "id", id);
  const ofDatabase = yield* one<Row>(sql`SELECT value FROM troupe.cursors WHERE id = ${id} FOR UPDATE`);
  const [from, to] = [ofFile, ofDatabase].map((row) => row && fromColumn(String(row.value)));
  if (!to) return void (from && (yield* insert("cursors", ofFile)));
  yield sql`UPDATE troupe.cursors SET value = ${toColumn(mergedRecord(from, to))} WHERE id = ${id}`;
}

function* copySession(session: Row, source: Source): ReturnType<Copier> {
  if (!(yield* insert("sessions", session))) return undefined;
  for (const part of source.rows("transcripts", "session", session.session)) {
    yield* insert("transcripts", part);
  }
  for (const use of source.rows("list_uses", "session", session.session)) {
    yield* copyList(use, source, { session: String(use.session), part: String(use.part) });
  }
  return { sessions: 1 };
}

function* copyList({ list }: Row, source: Source, user: lists.User): Script<void> {
  const { messages } = source.read(lists.read(String(list), "history of a session"));
  yield* lists.keep(lists.share(messages)!, user);
}

/** Adds the file's usage and budgets to the database's own, once. */
function* copySpending(source: Source): Script<void> {
  yield* lockRollups();
  const [{ value: origin }] = source.rows("marks", "name", "origin");
  const mark = sql`INSERT INTO troupe.marks VALUES (${`copy of ${origin}`}, 1) ON CONFLICT DO NOTHING`;
  if (!(yield* change(mark))) return;
  for (const row of source.rows("usage_log")) yield* insert("usage_log", row);
  for (const row of source.rows("usage")) {
    const { id, rollup_key, subject, day, user_id, name, model, labels } = row;
    yield addition([id, rollup_key, subject, day, user_id, name, model, labels], row as unknown as Sums);
  }
  for (const { id, charged, whose } of source.rows("accounts")) {
    yield sql`
      INSERT INTO troupe.accounts VALUES (${id}, ${charged}, ${whose})
      ON CONFLICT (id) DO UPDATE SET charged = accounts.charged + excluded.charged`;
  }
}

function* copyMemory(memory: Row): ReturnType<Copier> {
  return (yield* insert("memories", memory)) && { memories: 1 };
}

function* copyRun(row: Row, source: Source): ReturnType<Copier> {
  const { id, no, status, session, lane } = row as unknown as RunRow;
  if (yield* one({ text: "SELECT no FROM troupe.runs WHERE id = ?", values: [id] })) return undefined;
  if (isActive(status)) yield* requireIdle(session);
  const run = (yield* insert("runs", row))?.no;
  if (!run) return undefined;
  const counts = { runs: 1, entries: 0, commands: 0 };
  for (const append of source.rows("journal", "run", no)) {
    yield* insert("journal", { ...append, run });
    counts.entries = Number(append.last_seq);
  }
  for (const command of source.rows("commands", "run", no)) {
    yield* insert("commands", { ...command, run });
    counts.commands++;
  }
  for (const table of ["run_ids", "run_labels", "timers", "holds"]) {
    for (const each of source.rows(table, "run", no)) yield* insert(table, { ...each, run });
  }
  for (const use of source.rows("list_uses", "run", no)) yield* copyList(use, source, { run });
  if (status === "pending") yield { due: lane };
  return counts;
}

/** The tables are the same on both sides, but the target gives out its own numbers. */
function insert(table: string, given: Row): Script<{ no: number } | undefined> {
  const row = Object.fromEntries(
    Object.entries(given).filter(([column, value]) => column !== "no" && value !== null),
  );
  const columns = Object.keys(row).map((column) => `"${column.replaceAll('"', '""')}"`);
  const numbered = NUMBERED.includes(table);
  return one({
    text: `INSERT INTO troupe.${table} (${columns}) VALUES (${columns.map(() => "?")})
      ON CONFLICT DO NOTHING ${numbered ? "RETURNING no" : ""}`,
    values: Object.values(row),
  });
}

function* rowsOf(
  read: Source["read"],
  table: string,
  column = "1",
  value: Value = 1,
): Iterable<Row> {
  const order = table === "journal" ? "first_seq" : "rowid";
  const text = `SELECT ${order} AS cursor, * FROM ${table} WHERE ${column} = ? AND ${order} > ?
    ORDER BY ${order} LIMIT ${PAGE}`;
  for (let after: Value = 0, full = true; full;) {
    const page: Row[] = read(all<Row>({ text, values: [value, after] }));
    full = page.length === PAGE;
    for (const { cursor, ...row } of page) {
      after = cursor!;
      yield row;
    }
  }
}

function explained<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw explain(path, error);
  }
}
