import type { Pool } from "pg";
import { StoreError } from "../../../core/data/errors.ts";
import { Jobs } from "../../queue/jobs.ts";
import { toColumn } from "../sql/columns.ts";
import type { Renewal } from "../sql/lease_thread.ts";
import { type Database, type Script, sql, type Statement, type WriteOptions } from "../sql/script.ts";
import { safeAddress } from "./address.ts";
import { Attempt } from "./attempt.ts";
import { connect } from "./connect.ts";
import { explain, isOffline, lostRace } from "./failures.ts";
import { prepare } from "./format.ts";
import { Hints } from "./hints.ts";
import { renewalOf } from "./renewal.ts";
import { shortcuts } from "./shortcuts.ts";

/** How long a call waits for a server that has gone away, which is enough for a restart. */
const PATIENCE_MS = 10_000;
const RETRY_MS = 200;
const MOST_RACES = 5;

export class Postgres implements Database {
  readonly location: string;
  readonly jobs: Jobs;
  readonly hints: Hints;
  readonly shortcuts = shortcuts;
  readonly #pool: Pool;
  /** Holds the password. */
  readonly #renewal: Renewal;
  readonly #calls = new Set<Promise<unknown>>();
  readonly #closed = new AbortController();
  #closing: Promise<void> | undefined;

  private constructor(location: string, pool: Pool, jobs: Jobs, hints: Hints, renewal: Renewal) {
    this.location = location;
    this.#pool = pool;
    this.jobs = jobs;
    this.hints = hints;
    this.#renewal = renewal;
  }

  static async open(url: string): Promise<Postgres> {
    const location = safeAddress(url);
    const { Client } = (await import("pg")).default;
    const { pool, config } = await connect(url, location, PATIENCE_MS);
    const jobs = await Jobs.load(pool);
    try {
      await prepare(pool, jobs, location);
      return new Postgres(location, pool, jobs, new Hints(pool, () => new Client(config)), renewalOf(config));
    } catch (error) {
      await jobs.close();
      await pool.end();
      throw explain(location, error);
    }
  }

  get renewal(): Renewal {
    return this.#renewal;
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  read<T>(script: () => Script<T>): Promise<T> {
    return this.write(script, { single: true, again: script });
  }

  write<T>(script: () => Script<T>, options: WriteOptions<T> = {}): Promise<T> {
    if (this.closed.aborted) return Promise.reject(new StoreError(`The store ${this.location} is closed.`));
    const call = this.#persist(script, options).finally(() => this.#calls.delete(call));
    this.#calls.add(call);
    return call;
  }

  /** A term counts for more the fewer memories have it. */
  searchMemories(scope: string, terms: readonly string[], limit: number): Statement {
    const wanted = terms.join(" ");
    return sql`
      SELECT id, text, created_at FROM troupe.memories JOIN (
        SELECT no, 1.0 / count(*) OVER (PARTITION BY term) AS rarity
        FROM troupe.memories, unnest(string_to_array(terms, ' ')) term
        WHERE scope = ${scope} AND string_to_array(terms, ' ') && string_to_array(${wanted}, ' ')
          AND term = ANY (string_to_array(${wanted}, ' '))
      ) hits USING (no)
      GROUP BY memories.no ORDER BY sum(rarity) DESC, memories.no DESC LIMIT ${limit}`;
  }

  close(): Promise<void> {
    this.#closed.abort();
    return this.#closing ??= Promise.allSettled(this.#calls)
      .then(() => Promise.all([this.hints.close(), this.jobs.close()]))
      .then(() => this.#pool.end());
  }

  async #persist<T>(script: () => Script<T>, { single, about, again }: WriteOptions<T>): Promise<T> {
    const deadline = performance.now() + PATIENCE_MS;
    for (let races = 0;;) {
      const attempt = new Attempt(this.#pool, this.jobs);
      try {
        const value = await attempt.run(script(), !single);
        if (attempt.sentJobs) this.hints.send("");
        if (about) this.hints.send(toColumn(about));
        return value;
      } catch (error) {
        if (lostRace(error) && ++races < MOST_RACES) continue;
        const next = attempt.mayHaveCommitted ? again : script;
        const worthWaiting = isOffline(error) && performance.now() < deadline && !this.closed.aborted;
        if (!next || !worthWaiting) throw explain(this.location, error);
        script = next;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }
}
