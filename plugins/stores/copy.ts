import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { StoreError } from "../../core/data/errors.ts";
import { Postgres } from "./postgres/database.ts";
import { isActive } from "./rules.ts";
import { fromColumn } from "./sql/columns.ts";
import type { RunRow } from "./sql/runs.ts";
import { all, one, type Script, type Statement, type Value } from "./sql/script.ts";
import { requireIdle } from "./sql/sessions.ts";
import type { Connection } from "./sqlite/connection.ts";
import { explain } from "./sqlite/failures.ts";
import { openFile } from "./sqlite/file.ts";

/** What `copyStore` added to the database. */
export interface CopyCounts {
  /** Runs. */
  runs: number;
  /** The entries of their journals. */
  entries: number;
  /** Their answers and cancellations. */
  letters: number;
  /** Sessions, each with its transcript. */
  sessions: number;
  /** Memories. */
  memories: number;
  /** The runs, sessions and memories that it already had, and which were left as they were. */
  skipped: number;
}

type Row = Record<string, Value>;
/** Gives a table's rows oldest first: all of them, or those with a value in a column. */
type Source = (table: string, column?: string, value?: Value) => Iterable<Row>;
/** Copies a record with all that belongs to it, and counts them, unless the target has it. */
type Copier = (row: Row, source: Source) => Script<Partial<CopyCounts> | undefined>;

const PAGE = 32;

export async function copy(sqlitePath: string, postgresUrl: string): Promise<CopyCounts> {
  const path = resolve(sqlitePath);
  if (!existsSync(path)) throw new StoreError(`There is no store at ${path}.`, { code: "not_found" });
  const file = await openFile(path);
  let target: Postgres | undefined;
  try {
    target = await Postgres.open(postgresUrl);
    // Everything is read as it was at one instant.
    file.exec("BEGIN");
    return await copyAll((...args) => rowsOf(file, path, ...args), target);
  } finally {
    file.close();
    await target?.close();
  }
}

async function copyAll(source: Source, target: Postgres): Promise<CopyCounts> {
  const counts: CopyCounts = { runs: 0, entries: 0, letters: 0, sessions: 0, memories: 0, skipped: 0 };
  // Sessions and memories go first, as a worker may take a run the moment that it is there.
  const copiers: Record<string, Copier> = { sessions: copySession, memories: copyMemory, runs: copyRun };
  for (const [table, copier] of Object.entries(copiers)) {
    for (const row of source(table)) {
      const added = await target.write(() => copier(row, source)) ?? { skipped: 1 };
      for (const [kind, count] of Object.entries(added)) counts[kind as keyof CopyCounts] += count;
    }
  }
  return counts;
}

function* copySession(session: Row, source: Source): ReturnType<Copier> {
  if (!(yield* insert("sessions", session))) return undefined;
  for (const part of source("transcripts", "session", session.session)) yield* insert("transcripts", part);
  return { sessions: 1 };
}

function* copyMemory(memory: Row): ReturnType<Copier> {
  return (yield* insert("memories", memory)) && { memories: 1 };
}

function* copyRun(row: Row, source: Source): ReturnType<Copier> {
  const { id, no, status, session, background } = row as unknown as RunRow;
  if (yield* one({ text: "SELECT no FROM troupe.runs WHERE id = ?", values: [id] })) return undefined;
  if (isActive(status)) yield* requireIdle(session);
  const run = (yield* insert("runs", row))?.no;
  if (!run) return undefined;
  const counts = { runs: 1, entries: 0, letters: 0 };
  for (const append of source("journal", "run", no)) {
    yield* insert("journal", { ...append, run });
    counts.entries = Number(append.last_seq);
  }
  for (const letter of source("letters", "run", no)) {
    yield* insert("letters", { ...letter, run });
    counts.letters++;
  }
  if (status === "pending" || (status === "running" && background)) yield { due: fromColumn(id) };
  return counts;
}

/** The tables are the same on both sides, but the target gives out its own numbers. */
function insert(table: string, { no: _, ...row }: Row): Script<{ no: number } | undefined> {
  const columns = Object.keys(row).map((column) => `"${column.replaceAll('"', '""')}"`);
  const numbered = table !== "journal" && table !== "letters";
  return one({
    text: `INSERT INTO troupe.${table} (${columns}) VALUES (${columns.map(() => "?")})
      ON CONFLICT DO NOTHING ${numbered ? "RETURNING no" : ""}`,
    values: Object.values(row),
  });
}

function* rowsOf(
  file: Connection,
  path: string,
  table: string,
  column = "1",
  value: Value = 1,
): Iterable<Row> {
  const order = table === "journal" ? "first_seq" : "rowid";
  const text = `SELECT ${order} AS cursor, * FROM ${table} WHERE ${column} = ? AND ${order} > ?
    ORDER BY ${order} LIMIT ${PAGE}`;
  for (let after: Value = 0, full = true; full;) {
    const page = read(file, path, { text, values: [value, after] });
    full = page.length === PAGE;
    for (const { cursor, ...row } of page) {
      after = cursor!;
      yield row;
    }
  }
}

function read(file: Connection, path: string, statement: Statement): Row[] {
  try {
    return file.run(all<Row>(statement));
  } catch (error) {
    throw explain(path, error);
  }
}
