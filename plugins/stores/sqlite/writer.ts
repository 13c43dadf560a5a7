import { setImmediate } from "node:timers";
import type { Script, WriteOptions } from "../sql/script.ts";
import type { Connection } from "./connection.ts";
import { explain, isFull, isLocked, patiently } from "./failures.ts";

interface Write extends Pick<WriteOptions<unknown>, "sync" | "single"> {
  readonly script: () => Script<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** Commits writes in the order given. Those that arrive together share a commit, and so an fsync. */
export class Writer {
  readonly #connection: Connection;
  readonly #path: string;
  #waiting: Write[] = [];
  #draining: Promise<void> | undefined;
  #syncing = false;

  constructor(connection: Connection, path: string) {
    this.#connection = connection;
    this.#path = path;
  }

  write<T>(script: () => Script<T>, { sync = false, single }: WriteOptions<T> = {}): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ script, sync, single, resolve, reject });
      this.#draining ??= this.#drain(sync);
    });
  }

  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(sync: boolean): Promise<void> {
    // An fsync costs far more than a turn of the event loop, in which other runs can join it.
    await (sync ? new Promise((resolve) => setImmediate(resolve)) : undefined);
    while (this.#waiting.length) await this.#settle(this.#waiting.splice(0));
    this.#draining = undefined;
  }

  async #settle(writes: readonly Write[]): Promise<void> {
    try {
      const values = await patiently(() => this.#commitMakingRoom(writes));
      writes.forEach((write, index) => write.resolve(values[index]));
    } catch (error) {
      if (writes.length === 1 || isLocked(error)) {
        for (const write of writes) write.reject(explain(this.#path, error));
        return;
      }
      // One run's conflict must not fail the others, so halve the batch until it stands alone.
      await this.#settle(writes.slice(0, writes.length >> 1));
      await this.#settle(writes.slice(writes.length >> 1));
    }
  }

  /** A checkpoint lets the log start again in the room that it has, which is all that pruning needs. */
  #commitMakingRoom(writes: readonly Write[]): unknown[] {
    try {
      return this.#commit(writes);
    } catch (error) {
      if (!isFull(error)) throw error;
      this.#connection.exec("PRAGMA wal_checkpoint(RESTART)");
      return this.#commit(writes);
    }
  }

  #commit(writes: readonly Write[]): unknown[] {
    const sync = writes.some((write) => write.sync);
    if (sync !== this.#syncing) this.#connection.exec(`PRAGMA synchronous = ${sync ? "FULL" : "NORMAL"}`);
    this.#syncing = sync;
    const runAll = (): unknown[] => writes.map(({ script }) => this.#connection.run(script()));
    return writes.length === 1 && writes[0].single ? runAll() : this.#connection.transaction(runAll);
  }
}
