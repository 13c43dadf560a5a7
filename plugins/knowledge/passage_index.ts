import { mkdirSync } from "node:fs";
import { dirname, sep } from "node:path";
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import { digest } from "../../core/util/digest.ts";
import { loadSqlite } from "../../core/util/sqlite.ts";
import { type Passage, withHeading } from "./passages.ts";
import { indexed, MOST_RANKED, phrasesOf, plan } from "./query.ts";

/** A passage that was found. */
export interface Hit extends Passage {
  /** Tells it from every other passage in the index, until its file changes. */
  readonly id: number;
  readonly path: string;
}

/** A file as it was read. One with no stamp is gone. */
export interface Revision {
  readonly path: string;
  readonly stamp: string | undefined;
  readonly passages: readonly Passage[];
  /** Why all or part of it cannot be searched. */
  readonly warning?: string;
}

interface Ranked extends Omit<Hit, "page"> {
  readonly page: number | null;
  /** Lower is better. */
  readonly score: number;
}

const SCHEMA = `
  PRAGMA busy_timeout = 10000;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, path TEXT NOT NULL, heading TEXT, text TEXT);
  CREATE INDEX IF NOT EXISTS passages_by_path ON passages (path);
  CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    heading, text, content = '', tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
  );`;

/** Each runs once, in order, and `user_version` counts them. An index that is emptied reads its files again. */
const MIGRATIONS = [
  `ALTER TABLE passages ADD COLUMN page INTEGER;
  CREATE TABLE warnings (path TEXT PRIMARY KEY, message TEXT NOT NULL) WITHOUT ROWID;`,
  `ALTER TABLE passages ADD COLUMN digest TEXT;
  CREATE INDEX passages_by_digest ON passages (digest);`,
  `INSERT INTO words (words) VALUES ('delete-all');
  DELETE FROM passages;
  DELETE FROM warnings;
  DELETE FROM files;`,
];

const RANK = `
  SELECT id, score, path, heading, text, page FROM passages JOIN (
    SELECT * FROM (SELECT rowid AS id, bm25(words, 2, 1) AS score FROM words(?) LIMIT ${MOST_RANKED})
    ORDER BY score, id LIMIT ?
  ) USING (id)`;

/** Passages in SQLite FTS5. Several processes may share its file. */
export class PassageIndex {
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  /** Only the large counts, which are slow to take and few. */
  readonly #counts = new Map<string, number>();
  #digests: ReadonlySet<string> | undefined;
  #version: number | undefined;

  /** In memory without a file. */
  constructor(file?: string) {
    if (file) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const { DatabaseSync } = loadSqlite();
    this.#db = new DatabaseSync(file ?? ":memory:");
    try {
      this.#db.exec(SCHEMA);
      this.#migrate();
    } catch (error) {
      this.#db.close();
      throw error;
    }
  }

  get isEmpty(): boolean {
    return !this.#query("SELECT 1 FROM passages LIMIT 1").length;
  }

  /** The stamps of the files at or under a path. */
  stamps(path: string): Map<string, string> {
    const prefix = path.endsWith(sep) ? path : path + sep;
    const sql = "SELECT path, stamp FROM files WHERE path = ? OR (path > ? AND path < ?)";
    const rows = this.#query<{ path: string; stamp: string }>(sql, path, prefix, `${prefix}\u{10ffff}`);
    return new Map(rows.map((row) => [row.path, row.stamp]));
  }

  warnings(): string[] {
    return this.#query<{ message: string }>("SELECT message FROM warnings").map((row) => row.message);
  }

  update(revisions: readonly Revision[]): void {
    this.#forget();
    this.#transaction("IMMEDIATE", () => {
      for (const revision of revisions) {
        this.#remove(revision.path);
        if (revision.stamp) this.#add(revision, revision.stamp);
      }
    });
  }

  search(query: string, limit: number): Hit[] {
    return this.#transaction("DEFERRED", () => {
      this.#noticeOtherWriters();
      const terms = phrasesOf(query).map((phrase) => ({ phrase, count: this.#count("words(?)", phrase) }));
      const hits = new Map<number, Hit>();
      for (const round of plan(terms, this.#count("passages"))) {
        const rows = round.flatMap((match) => this.#query<Ranked>(RANK, match, limit));
        rows.sort((a, b) => a.score - b.score || a.id - b.id);
        for (const row of rows) hits.set(row.id, { ...row, page: row.page ?? undefined });
        if (hits.size >= limit) break;
      }
      return [...hits.values()].slice(0, limit);
    });
  }

  /** The digests of all passages. It is the same set until a passage changes. */
  digests(): ReadonlySet<string> {
    this.#noticeOtherWriters();
    return this.#digests ??= this.#transaction("IMMEDIATE", () => {
      // They are worked out here, so that a team with no embeddings never pays for them.
      for (const passage of this.#query<Hit>("SELECT * FROM passages WHERE digest IS NULL")) {
        this.#query("UPDATE passages SET digest = ? WHERE id = ?", digest(withHeading(passage)), passage.id);
      }
      return new Set(this.#query<{ digest: string }>("SELECT digest FROM passages").map((row) => row.digest));
    });
  }

  /** The first passage that has a digest. */
  find(digest: string): Hit | undefined {
    const [row] = this.#query<Ranked>("SELECT * FROM passages WHERE digest = ? ORDER BY id LIMIT 1", digest);
    return row && { ...row, page: row.page ?? undefined };
  }

  close(): void {
    this.#db.close();
  }

  #noticeOtherWriters(): void {
    const [{ data_version }] = this.#query<{ data_version: number }>("PRAGMA data_version");
    if (data_version !== this.#version) this.#forget();
    this.#version = data_version;
  }

  #forget(): void {
    this.#counts.clear();
    this.#digests = undefined;
  }

  #migrate(): void {
    const pending = (): string[] =>
      MIGRATIONS.slice(this.#query<{ user_version: number }>("PRAGMA user_version")[0].user_version);
    if (!pending().length) return;
    this.#transaction("IMMEDIATE", () => {
      // Asked again under the lock, as another process may have been first.
      for (const migration of pending()) this.#db.exec(migration);
      this.#db.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
    });
  }

  #add({ path, passages, warning }: Revision, stamp: string): void {
    this.#query("INSERT INTO files VALUES (?, ?)", path, stamp);
    if (warning) this.#query("REPLACE INTO warnings VALUES (?, ?)", path, warning);
    const insert = "INSERT INTO passages (path, heading, text, page) VALUES (?, ?, ?, ?)";
    for (const { heading, text, page = null } of passages) {
      this.#query(insert, path, heading, text, page);
      this.#query(
        "INSERT INTO words (rowid, heading, text) VALUES (last_insert_rowid(), ?, ?)",
        indexed(heading),
        indexed(text),
      );
    }
  }

  #remove(path: string): void {
    if (!this.#query("SELECT 1 FROM files WHERE path = ?", path).length) return;
    // A table without content has to be told what it indexed.
    const unindex = "INSERT INTO words (words, rowid, heading, text) VALUES ('delete', ?, ?, ?)";
    const old = this.#query<Passage & { id: number }>("SELECT * FROM passages WHERE path = ?", path);
    for (const { id, heading, text } of old) {
      this.#query(unindex, id, indexed(heading), indexed(text));
    }
    for (const table of ["passages", "warnings", "files"]) {
      this.#query(`DELETE FROM ${table} WHERE path = ?`, path);
    }
  }

  #count(table: string, ...values: string[]): number {
    const key = values[0] ?? table;
    const count = this.#counts.get(key) ??
      this.#query<{ count: number }>(`SELECT count(*) AS count FROM ${table}`, ...values)[0].count;
    if (count > MOST_RANKED / 10) this.#counts.set(key, count);
    return count;
  }

  #transaction<T>(mode: "IMMEDIATE" | "DEFERRED", work: () => T): T {
    this.#db.exec(`BEGIN ${mode}`);
    try {
      const result = work();
      this.#db.exec("COMMIT");
      return result;
    } catch (error) {
      try {
        this.#db.exec("ROLLBACK");
      } catch {
        // SQLite rolls back by itself after some errors.
      }
      throw error;
    }
  }

  #query<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    if (!this.#statements.has(sql)) {
      this.#statements.set(sql, this.#db.prepare(sql));
    }
    return this.#statements.get(sql)!.all(...values) as Row[];
  }
}
