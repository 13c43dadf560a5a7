// Both SQL stores run the same scripts: generators that yield a statement and are given its outcome. SQLite
// runs one without pausing, PostgreSQL awaits each step, and either may start it again after a rollback.

import type { AppendOptions, Entry, Lease } from "../../../core/contracts/store.ts";
import type { Renewal } from "./lease_thread.ts";

export type Value = string | number | null;

/** SQL in PostgreSQL's dialect, with `?` for each value. */
export interface Statement {
  readonly text: string;
  readonly values: readonly Value[];
}

export interface Outcome {
  readonly rows: readonly unknown[];
  readonly changes: number;
}

/** A statement, or word that a lane has a run for the workers. That is passed on after the commit. */
export type Step = Statement | { readonly due: string };

export type Script<T> = Generator<Step, T, Outcome>;

export interface WriteOptions<T> {
  /** The commit must survive a power cut. */
  readonly sync?: boolean;
  /** One statement does all the writing, so it needs no transaction. */
  readonly single?: boolean;
  /** The run whose watchers should hear of it. */
  readonly about?: string;
  /** What is safe to run instead, where a lost connection leaves it unknown whether the script committed. */
  readonly again?: () => Script<T>;
  /**
   * The script's usual case, which PostgreSQL tries first, as it can change several tables in one statement. That
   * saves most round trips, and no row is locked while this process is busy elsewhere. It needs `again`.
   */
  readonly shortcut?: () => Script<T | "skipped">;
}

/** What became of an append that was to share a statement. One that was skipped has changed nothing. */
export type Shared = "written" | "skipped" | "unknown";

/** What differs between the SQL stores. Every failure is a `StoreError`. */
export interface Database {
  readonly location: string;
  readonly renewal: Renewal;
  /** The number of the format that it has now. */
  format(): Promise<number>;
  /** Resolves once it can be written, which a write also waits for. */
  ready(): Promise<void>;
  read<T>(script: () => Script<T>): Promise<T>;
  write<T>(script: () => Script<T>, options?: WriteOptions<T>): Promise<T>;
  /** Sets who hears of each lane that a script of this process has made due. */
  onDue(listener: (lane: string) => void): void;
  /** Makes an append in one statement with those of other runs, where the database can. */
  share?(lease: Lease, entries: readonly Entry[], options: AppendOptions): Promise<Shared> | undefined;
  /** Selects the `id`, `text` and `created_at` of the memories that have any of the terms, best first. */
  searchMemories(scope: string, terms: readonly string[], limit: number): Statement;
  /** Leaves nothing of what was deleted or replaced, outside the store's tables. */
  scrub(): Promise<void>;
  close(): Promise<void>;
}

const texts = new WeakMap<TemplateStringsArray, string>();

/** Binds every interpolated value as a parameter. */
export function sql(parts: TemplateStringsArray, ...values: Value[]): Statement {
  if (!texts.has(parts)) texts.set(parts, parts.join("?"));
  return { text: texts.get(parts)!, values };
}

/** Puts statements, and SQL with no values, one after another. */
export function join(parts: readonly (Statement | string)[], separator = " "): Statement {
  return {
    text: parts.map((part) => typeof part === "string" ? part : part.text).join(separator),
    values: parts.flatMap((part) => typeof part === "string" ? [] : part.values),
  };
}

/** Runs statements that are parted by semicolons, and have none inside them. */
export function* each(statements: string): Script<void> {
  for (const text of statements.split(";")) if (text.trim()) yield { text, values: [] };
}

export function* all<Row>(statement: Statement): Script<Row[]> {
  return (yield statement).rows as Row[];
}

export function* one<Row>(statement: Statement): Script<Row | undefined> {
  return (yield statement).rows[0] as Row | undefined;
}

/** Counts the rows that a statement changed. */
export function* change(statement: Statement): Script<number> {
  return (yield statement).changes;
}
