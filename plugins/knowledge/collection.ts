import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/data/errors.ts";
import { reasonOf } from "../tools/files/text_file.ts";
import { CANDIDATES, fuse } from "../vectors/ranking.ts";
import type { SearchContext, VectorIndex } from "../vectors/vector_index.ts";
import { Changes } from "./changes.ts";
import { readDocument } from "./document.ts";
import { type Hit, PassageIndex, type Revision } from "./passage_index.ts";
import { withHeading } from "./passages.ts";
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
  readonly #vectors: VectorIndex;
  #file: string | undefined;
  #opened: PassageIndex | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  /** Without a file, the index is in memory. */
  constructor(
    sources: readonly string[],
    file: string | undefined,
    vectors: VectorIndex,
    warn: (message: string) => void,
  ) {
    this.#sources = sources;
    this.#file = file;
    this.#vectors = vectors;
    this.#warn = warn;
    this.#changes = new Changes(sources);
  }

  get isEmpty(): boolean {
    return this.#index.isEmpty;
  }

  get #index(): PassageIndex {
    return this.#opened ??= new PassageIndex(this.#file);
  }

  async search(query: string, limit: number, context: SearchContext): Promise<Hit[]> {
    const { embed, signal } = context;
    if (!embed) return await this.#withIndex((index) => index.search(query, limit), signal);
    const near = await this.#nearest(query, context);
    return await this.#withIndex((index) => {
      const byMeaning = near.flatMap((digest) => index.find(digest) ?? []);
      return fuse(index.search(query, CANDIDATES), byMeaning).slice(0, limit);
    }, signal);
  }

  async close(): Promise<void> {
    await this.#queue;
    this.#release();
  }

  /** The model is called out of turn, so that searches do not wait for each other's queries. */
  async #nearest(query: string, context: SearchContext): Promise<string[]> {
    await this.#inTurn(async () => {
      await this.#update(context.signal);
      this.#vectors.setKeys(this.#index.digests());
    });
    return await this.#vectors.search(query, (digest) => {
      const passage = this.#opened?.find(digest);
      return passage && withHeading(passage);
    }, context);
  }

  /** Searches take turns, so that those which arrive together index a file once. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(work).catch((error) => {
      this.#recoverFrom(error);
      return work();
    });
    // An update that was cut short has left changes unread.
    this.#queue = done.catch(() => this.#changes.reset());
    return done;
  }

  #withIndex(find: (index: PassageIndex) => Hit[], signal: AbortSignal): Promise<Hit[]> {
    return this.#inTurn(async () => {
      const scannedAll = await this.#update(signal);
      const hits = find(this.#index);
      if (scannedAll) return hits;
      // A watcher's report can come late, so what is about to be quoted is checked too.
      const stale = await Promise.all(
        [...new Set(hits.map(({ path }) => path))].map((path) => this.#refresh(path, signal)),
      );
      return stale.some(({ updated }) => updated) ? find(this.#index) : hits;
    });
  }

  /** Reads what has changed, and returns whether it looked at every file. */
  async #update(signal: AbortSignal): Promise<boolean> {
    signal.throwIfAborted();
    const changed = this.#changes.take();
    if (!changed) await this.#refreshAll(signal);
    for (const path of changed ?? []) await this.#refresh(path, signal);
    return !changed;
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
