import type { AppendOptions, Entry, Lease } from "../../../core/contracts/store.ts";
import type { Renewal } from "../sql/lease_thread.ts";
import type { Database, Script, Shared, Statement, WriteOptions } from "../sql/script.ts";
import { FORMAT } from "../sql/tables.ts";
import { explain } from "../sqlite/failures.ts";
import { searchMemories } from "../sqlite/memory_index.ts";
import type { View } from "./view.ts";

/** What each database does with a store of an older format. */
export interface Older {
  /** An upgraded copy of it, as it is now. */
  view(): Promise<View>;
  /** Upgrades it in one transaction, unless another process has, or an older one holds a run. */
  migrate(): Promise<void>;
}

/** Older processes may go on writing, so a view is made again once it is this many times as old as it took to make. */
const VIEW_LIFE = 10;

/** A database that had an older format when it was opened. */
export class Upgrading implements Database {
  readonly location: string;
  readonly #db: Database;
  readonly #older: Older;
  /** Made again in whatever replaces the view. */
  readonly #amendments: (() => Script<void>)[] = [];
  #upgraded = false;
  #view: View | undefined;
  #viewEnds = 0;
  #turns: Promise<unknown> = Promise.resolve();

  constructor(db: Database, older: Older) {
    this.location = db.location;
    this.#db = db;
    this.#older = older;
  }

  get renewal(): Renewal {
    return this.#db.renewal;
  }

  format(): Promise<number> {
    return this.#db.format();
  }

  async ready(): Promise<void> {
    if (!this.#upgraded) await this.#inTurn(() => this.#migrate());
    await this.#db.ready();
  }

  read<T>(script: () => Script<T>): Promise<T> {
    return this.#inViewOr(script, () => this.#db.read(script));
  }

  async write<T>(script: () => Script<T>, options?: WriteOptions<T>): Promise<T> {
    if (!this.#upgraded) await this.ready();
    return await this.#db.write(script, options);
  }

  share(lease: Lease, entries: readonly Entry[], options: AppendOptions): Promise<Shared> | undefined {
    return this.#upgraded ? this.#db.share?.(lease, entries, options) : undefined;
  }

  /** Writes to what is read, and so to the view until the store is upgraded. The script must be safe to repeat. */
  amend(script: () => Script<void>): Promise<void> {
    if (!this.#upgraded) this.#amendments.push(script);
    return this.#inViewOr(script, () => this.#db.write(script));
  }

  onDue(listener: (lane: string) => void): void {
    this.#db.onDue(listener);
  }

  searchMemories(scope: string, terms: readonly string[], limit: number): Statement {
    return this.#upgraded
      ? this.#db.searchMemories(scope, terms, limit)
      : searchMemories(scope, terms, limit);
  }

  scrub(): Promise<void> {
    return this.#db.scrub();
  }

  async close(): Promise<void> {
    await this.#turns;
    this.#dropView();
    await this.#db.close();
  }

  async #migrate(): Promise<void> {
    if (await this.#isUpgraded()) return;
    await this.#older.migrate();
    await this.#isUpgraded();
  }

  #inViewOr<T>(script: () => Script<T>, otherwise: () => Promise<T>): Promise<T> {
    if (this.#upgraded) return otherwise();
    return this.#inTurn(async () => {
      const isFresh = this.#view && performance.now() < this.#viewEnds;
      if (!isFresh && !await this.#isUpgraded()) await this.#makeView();
      return await this.#isUpgraded() ? await otherwise() : this.#view!.connection.run(script());
    });
  }

  async #makeView(): Promise<void> {
    this.#dropView();
    const start = performance.now();
    this.#view = await this.#older.view();
    if (await this.#isUpgraded()) return;
    for (const script of this.#amendments) this.#view.connection.run(script());
    this.#viewEnds = performance.now() + VIEW_LIFE * (performance.now() - start);
  }

  async #isUpgraded(): Promise<boolean> {
    if (this.#upgraded || await this.#db.format() < FORMAT) return this.#upgraded;
    for (const script of this.#amendments) await this.#db.write(script);
    this.#dropView();
    return this.#upgraded = true;
  }

  #dropView(): void {
    this.#view?.close();
    this.#view = undefined;
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const turn = this.#turns.then(work).catch((error) => Promise.reject(explain(this.location, error)));
    this.#turns = turn.catch(() => {});
    return turn;
  }
}
