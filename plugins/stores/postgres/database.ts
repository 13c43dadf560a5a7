import type { AppendOptions, Entry, Lease } from "../../../core/contracts/store.ts";
import { StoreError } from "../../../core/data/errors.ts";
import { sleep } from "../../../core/util/time.ts";
import { Jobs } from "../../queue/jobs.ts";
import { toColumn } from "../sql/columns.ts";
import type { Renewal } from "../sql/lease_thread.ts";
import {
  all,
  change,
  type Database,
  type Script,
  type Shared,
  sql,
  type Statement,
  type Value,
  type WriteOptions,
} from "../sql/script.ts";
import { safeAddress } from "./address.ts";
import { rowOf } from "./append_statement.ts";
import { Attempt } from "./attempt.ts";
import { Connections, PATIENCE_MS, RETRY_MS } from "./connections.ts";
import { explain, isOffline, isPooled, isRefusal, lostRace } from "./failures.ts";
import { create, formatOf } from "./format.ts";
import { Hints } from "./hints.ts";
import { renewalOf } from "./renewal.ts";
import { SharedCommits } from "./shared_commits.ts";
import { Takeover } from "./takeover.ts";

const MOST_RACES = 5;

export class Postgres implements Database {
  readonly location: string;
  readonly jobs: Jobs;
  readonly hints: Hints;
  readonly takeover: Takeover;
  readonly #commits = new SharedCommits((statement) => this.#sendShared(statement));
  readonly #connections: Connections;
  readonly #calls = new Set<Promise<unknown>>();
  readonly #closed = new AbortController();
  /** Until a pooler shows itself. */
  #prepares = true;
  #onDue: (lane: string) => void = () => {};
  #ready: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  private constructor(location: string, connections: Connections) {
    this.location = location;
    this.#connections = connections;
    this.jobs = new Jobs({
      query: (text, values) => connections.query(text, values),
      execute: async (text, values = []) => {
        const script = (): Script<unknown[]> => all({ text, values: values as Value[] });
        return { rows: await this.write(script, { single: true, again: script }) };
      },
      onAdded: () => this.hints.wakeWorkers(),
    });
    this.hints = new Hints(connections);
    this.takeover = new Takeover(connections);
  }

  static async open(url: string): Promise<Postgres> {
    const location = safeAddress(url);
    const db = new Postgres(location, await Connections.open(url, location));
    try {
      if (!await db.format()) await db.overhaul(() => create(location));
      return db;
    } catch (error) {
      await db.close();
      throw error;
    }
  }

  get renewal(): Renewal {
    return renewalOf(this.#connections.config);
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  format(): Promise<number> {
    return this.read(() => formatOf(this.location));
  }

  /** pg-boss writes as it starts, so a process that only reads never starts it. */
  ready(): Promise<void> {
    return this.#ready ??= this.#persist(() => this.jobs.start()).catch((error) => {
      this.#ready = undefined;
      throw error;
    });
  }

  read<T>(script: () => Script<T>): Promise<T> {
    return this.#call(() => this.#run(script, { single: true, again: script }));
  }

  write<T>(script: () => Script<T>, options: WriteOptions<T> = {}): Promise<T> {
    return this.#call(() => this.ready().then(() => this.#write(script, options)));
  }

  share(lease: Lease, entries: readonly Entry[], options: AppendOptions): Promise<Shared> {
    return this.#call(async () => {
      await this.ready();
      const shared = await this.#commits.add(rowOf(lease, entries, options));
      if (shared === "written") this.hints.tellWatchers(toColumn(lease.runId));
      return shared;
    }).catch((error) => Promise.reject(explain(this.location, error)));
  }

  onDue(listener: (lane: string) => void): void {
    this.#onDue = listener;
  }

  /** Runs one long transaction over whole tables, which must be safe to repeat. */
  overhaul<T>(script: () => Script<T>): Promise<T> {
    return this.#call(() => this.#run(script, { again: script }, true));
  }

  /** A term counts for more the fewer memories have it. */
  searchMemories(scope: string, terms: readonly string[], limit: number): Statement {
    const wanted = terms.join(" ");
    return sql`
      SELECT id, text, created_at, untrusted FROM troupe.memories JOIN (
        SELECT no, 1.0 / count(*) OVER (PARTITION BY term) AS rarity
        FROM troupe.memories, unnest(string_to_array(terms, ' ')) term
        WHERE scope = ${scope} AND string_to_array(terms, ' ') && string_to_array(${wanted}, ' ')
          AND term = ANY (string_to_array(${wanted}, ' '))
      ) hits USING (no)
      GROUP BY memories.no ORDER BY sum(rarity) DESC, memories.no DESC LIMIT ${limit}`;
  }

  /** A job is named by a digest of its user or tenant, and would stay until a worker came to it. */
  scrub(): Promise<void> {
    const orphans = sql`
      DELETE FROM troupe_jobs.job WHERE NOT EXISTS (SELECT FROM troupe.runs WHERE lane = singleton_key)`;
    return this.write(() => change(orphans), { again: () => change(orphans) }).then(() => {});
  }

  close(): Promise<void> {
    this.#closed.abort();
    return this.#closing ??= Promise.allSettled([...this.#calls, this.#ready])
      .then(() => Promise.all([this.hints.close(), this.jobs.close()]))
      .then(() => this.#connections.close());
  }

  /** Closing waits for it. */
  #call<T>(work: () => Promise<T>): Promise<T> {
    if (this.closed.aborted) return Promise.reject(new StoreError(`The store ${this.location} is closed.`));
    const call = work().finally(() => this.#calls.delete(call));
    this.#calls.add(call);
    return call;
  }

  async #write<T>(script: () => Script<T>, options: WriteOptions<T>): Promise<T> {
    const { shortcut, about, again = script } = options;
    if (!shortcut) return await this.#run(script, options);
    const outcome = await this.#run<T | "skipped" | "unknown">(shortcut, {
      single: true,
      about,
      again: knowsNothing,
    });
    if (outcome !== "skipped" && outcome !== "unknown") return outcome;
    return await this.#run(outcome === "skipped" ? script : again, options);
  }

  /** It does not wait for a server that is away, as each of the appends then does so itself. */
  #sendShared<Row>(statement: Statement): Promise<Row[] | undefined> {
    return this.#persist(async () => {
      const attempt = new Attempt({ transaction: false, prepared: this.#prepares, long: false });
      try {
        return await attempt.run(this.#connections, all<Row>(statement));
      } catch (error) {
        if (!isOffline(error) && !isRefusal(error)) throw error;
        return attempt.mayHaveCommitted ? undefined : [];
      }
    });
  }

  #run<T>(script: () => Script<T>, { single, about, again }: WriteOptions<T>, long = false): Promise<T> {
    return this.#persist(async () => {
      const attempt = new Attempt({
        transaction: !single,
        prepared: this.#prepares && !long,
        long,
      });
      try {
        const value = await attempt.run(this.#connections, script());
        for (const lane of attempt.due) this.#onDue(lane);
        if (about) this.hints.tellWatchers(toColumn(about));
        return value;
      } catch (error) {
        if (!attempt.mayHaveCommitted || !isOffline(error)) throw error;
        if (!again) throw explain(this.location, error);
        script = again;
        throw error;
      }
    });
  }

  /** Tries again after each failure that passes. */
  async #persist<T>(work: () => Promise<T>): Promise<T> {
    let deadline: number | undefined;
    for (let races = 0;;) {
      try {
        return await work();
      } catch (error) {
        if (isPooled(error)) this.#prepares = false;
        if ((isPooled(error) || lostRace(error)) && ++races < MOST_RACES) continue;
        deadline ??= performance.now() + PATIENCE_MS;
        const passes = isOffline(error) || isRefusal(error);
        if (!passes || performance.now() > deadline || this.closed.aborted) {
          throw explain(this.location, error);
        }
        await sleep(RETRY_MS);
      }
    }
  }
}

// deno-lint-ignore require-yield -- after a lost reply, nothing is known.
function* knowsNothing(): Script<"unknown"> {
  return "unknown";
}
