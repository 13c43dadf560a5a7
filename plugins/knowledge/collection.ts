import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/data/errors.ts";
import { reasonOf } from "../tools/files/text_file.ts";
import { Changes } from "./changes.ts";
import { readDocument } from "./document.ts";
import { type Hit, PassageIndex, type Revision } from "./passage_index.ts";
import { changedAt, scan } from "./scan.ts";

const FILES_A_COMMIT = 200;
const PASSAGES_A_COMMIT = 2_000;
/** File times are coarse. Reading only after they have ticked means that any later write changes the stamp. */
const TICK_MS = 20;
const DAMAGE = /malformed|corrupt|not a database|no such (table|column)|vtable constructor|file format/i;
const UNWRITABLE = /EACCES|EROFS|EEXIST|ENOTDIR|readonly|unable to open|write access/i;

/** The index of one set of sources, brought up to date before each search. */
export class Collection {
  readonly #sources: readonly string[];
  readonly #warn: (message: string) => void;
  readonly #changes: Changes;
  #file: string | undefined;
  #opened: PassageIndex | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  /** Without a file, the index is in memory. */
  constructor(sources: readonly string[], file: string | undefined, warn: (message: string) => void) {
    this.#sources = sources;
    this.#file = file;
    this.#warn = warn;
    this.#changes = new Changes(sources);
  }

  get isEmpty(): boolean {
    return this.#index.isEmpty;
  }

  get #index(): PassageIndex {
    return this.#opened ??= new PassageIndex(this.#file);
  }

  /** Searches take turns, so that those which arrive together index a file once. */
  search(query: string, limit: number, signal: AbortSignal): Promise<Hit[]> {
    const attempt = (): Promise<Hit[]> => this.#search(query, limit, signal);
    const hits = this.#queue.then(attempt).catch((error) => {
      this.#recoverFrom(error);
      return attempt();
    });
    // An update that was cut short has left changes unread.
    this.#queue = hits.catch(() => this.#changes.reset());
    return hits;
  }

  async close(): Promise<void> {
    await this.#queue;
    this.#release();
  }

  async #search(query: string, limit: number, signal: AbortSignal): Promise<Hit[]> {
    signal.throwIfAborted();
    const changed = this.#changes.take();
    if (!changed) {
      await this.#refreshAll(signal);
      return this.#index.search(query, limit);
    }
    for (const path of changed) await this.#refresh(path, signal);
    // A watcher's report can come late, so what is about to be quoted is checked too.
    const hits = this.#index.search(query, limit);
    const stale = await Promise.all(
      [...new Set(hits.map(({ path }) => path))].map((path) => this.#refresh(path, signal)),
    );
    return stale.some(({ updated }) => updated) ? this.#index.search(query, limit) : hits;
  }

  async #refreshAll(signal: AbortSignal): Promise<void> {
    let [entries, scanMs] = [0, 0];
    for (const source of this.#sources) {
      const refreshed = await this.#refresh(source, signal);
      entries += refreshed.entries;
      scanMs += refreshed.scanMs;
    }
    // A file that an earlier process could not read is still missing from the results.
    for (const warning of this.#index.warnings()) this.#warn(warning);
    // Once more with watchers on, or a change made during this pass would go unseen.
    if (this.#changes.scanned(entries, scanMs)) await this.#refreshAll(signal);
  }

  /** Makes the index agree with the files at or under a path. */
  async #refresh(
    path: string,
    signal: AbortSignal,
  ): Promise<{ entries: number; scanMs: number; updated: boolean }> {
    const startedAt = performance.now();
    let folders = 0;
    const onFolder = (folder: string): void => {
      folders++;
      this.#changes.watch(folder);
    };
    this.#changes.unwatch(path);
    const found = await scan(path, { sources: this.#sources, onFolder, warn: this.#warn, signal });
    const indexed = this.#index.stamps(path);
    const outdated = [...new Set([...found.keys(), ...indexed.keys()])]
      .filter((file) => found.get(file) !== indexed.get(file))
      .sort();
    const scanMs = performance.now() - startedAt;
    await this.#reindex(outdated, found, signal);
    return { entries: found.size + folders, scanMs, updated: outdated.length > 0 };
  }

  /** Commits as it goes, so that a search which times out leaves less for the next. */
  async #reindex(
    paths: readonly string[],
    stamps: ReadonlyMap<string, string>,
    signal: AbortSignal,
  ): Promise<void> {
    const batch: Revision[] = [];
    let passages = 0;
    for (const path of paths) {
      signal.throwIfAborted();
      const revision = await this.#read(path, stamps.get(path));
      if (revision.warning) this.#warn(revision.warning);
      batch.push(revision);
      passages += revision.passages.length;
      const full = batch.length >= FILES_A_COMMIT || passages >= PASSAGES_A_COMMIT;
      if (!full && !signal.aborted && path !== paths.at(-1)) continue;
      this.#index.update(batch.splice(0));
      passages = 0;
    }
  }

  async #read(path: string, stamp: string | undefined): Promise<Revision> {
    if (!stamp) return { path, stamp, passages: [] };
    if (Math.abs(Date.now() - changedAt(stamp)) < TICK_MS) await sleep(TICK_MS);
    try {
      return { path, stamp, ...await readDocument(path) };
    } catch (error) {
      const warning = `Skipped the knowledge in ${path}: ${reasonOf(error)}.`;
      // A failure of the system may pass, so the file is left to be tried again.
      return {
        path,
        stamp: (error as NodeJS.ErrnoException).code ? undefined : stamp,
        passages: [],
        warning,
      };
    }
  }

  /** The index is only a cache, so losing its file never fails a search. Any other error is thrown again. */
  #recoverFrom(error: unknown): void {
    const message = messageOf(error);
    if (!this.#file || !(DAMAGE.test(message) || UNWRITABLE.test(message))) {
      throw error;
    }
    this.#release();
    if (DAMAGE.test(message)) {
      this.#warn(`The knowledge index ${this.#file} is damaged, so it is being rebuilt: ${message}`);
      for (const suffix of ["-wal", "-shm", ""]) {
        rmSync(this.#file + suffix, { force: true });
      }
    } else {
      this.#warn(`The knowledge index is kept in memory, as ${this.#file} cannot be written: ${message}`);
      this.#file = undefined;
    }
  }

  #release(): void {
    this.#changes.reset();
    this.#opened?.close();
    this.#opened = undefined;
  }
}
