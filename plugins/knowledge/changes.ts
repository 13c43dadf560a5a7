import { type FSWatcher, statSync, watch } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers";
import { isInside } from "../tools/files/fence.ts";

/** Up to this many files and folders are all checked before each search, which misses nothing. */
const SMALL = 250;
const MOST_WATCHED = 2_000;
/** Past this many reports, one scan of everything is cheaper than a scan of each. */
const MOST_REPORTS = 500;
/** Network drives report no changes, so even watched folders are scanned now and then. */
const WATCHED_RESCAN_MS = 60_000;
/** Without watchers, scans take at most one part in this many of the time. */
const UNWATCHED_SHARE = 20;

/** Decides what to look at again before a search, so that a large folder is not walked each time. */
export class Changes {
  readonly #sources: readonly string[];
  readonly #watchers = new Map<string, { watcher: FSWatcher; inode: number }>();
  readonly #reported = new Set<string>();
  #large = false;
  #watchable = true;
  #nextScanAt = 0;

  constructor(sources: readonly string[]) {
    this.#sources = sources;
  }

  /** The paths that may have changed since the last call, or `undefined` when all must be scanned. */
  take(): string[] | undefined {
    const paths = [...this.#reported];
    this.#reported.clear();
    if (!this.#large || paths.length > MOST_REPORTS || performance.now() >= this.#nextScanAt) {
      return undefined;
    }
    // No watcher reports on a source that is a file, did not exist, or was swapped for another folder.
    const unwatched = this.#sources.filter((source) => this.#watchers.get(source)?.inode !== inodeOf(source));
    return this.#watchable ? [...paths, ...unwatched] : [];
  }

  /** Notes a scan of everything. Returns whether the folders have just turned out to be worth watching. */
  scanned(entries: number, tookMs: number): boolean {
    const wasLarge = this.#large;
    this.#large = entries > SMALL;
    this.#nextScanAt = performance.now() +
      Math.max(tookMs * UNWATCHED_SHARE, this.#watchable ? WATCHED_RESCAN_MS : 0);
    return this.#large && !wasLarge;
  }

  watch(folder: string): void {
    if (!this.#large || !this.#watchable || this.#watchers.has(folder)) return;
    try {
      if (this.#watchers.size >= MOST_WATCHED) return this.#giveUp();
      const watcher = watch(folder, (_event, name) => {
        if (this.#reported.size <= MOST_REPORTS) {
          this.#reported.add(join(folder, name ?? ""));
        }
        // On Deno, each report makes the watcher keep the process alive again.
        setImmediate(() => watcher.unref());
      });
      watcher.on("error", () => this.#giveUp()).unref();
      this.#watchers.set(folder, { watcher, inode: inodeOf(folder) });
    } catch {
      this.#giveUp();
    }
  }

  /** Stops watching at and under a path, where a folder may have been replaced by another. */
  unwatch(path: string): void {
    if (!this.#watchers.has(path)) return;
    for (const [folder, { watcher }] of this.#watchers) {
      if (!isInside(path, folder)) continue;
      watcher.close();
      this.#watchers.delete(folder);
    }
  }

  /** Stops watching, and has the next search scan everything. */
  reset(): void {
    for (const { watcher } of this.#watchers.values()) watcher.close();
    this.#watchers.clear();
    this.#nextScanAt = 0;
  }

  #giveUp(): void {
    this.#watchable = false;
    this.reset();
  }
}

function inodeOf(path: string): number {
  try {
    return statSync(path).ino;
  } catch {
    return -1;
  }
}
