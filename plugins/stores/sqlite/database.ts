import { rmSync } from "node:fs";
import { StoreError } from "../../../core/data/errors.ts";
import type { Renewal } from "../sql/lease_thread.ts";
import type { Database, Script, WriteOptions } from "../sql/script.ts";
import { FORMAT } from "../sql/tables.ts";
import type { Connection } from "./connection.ts";
import { explain, isFull, patiently } from "./failures.ts";
import { openFile } from "./file.ts";
import { formatOf } from "./format.ts";
import { searchMemories } from "./memory_index.ts";
import { renewalOf } from "./renewal.ts";
import { Writer } from "./writer.ts";

interface Open {
  readonly connection: Connection;
  readonly writer: Writer;
}

export class Sqlite implements Database {
  readonly location: string;
  readonly renewal: Renewal;
  readonly searchMemories = searchMemories;
  #onDue: (lane: string) => void = () => {};
  /** Missing for as long as the disk is too full to share the file. */
  #open: Open | undefined;
  #turns: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  private constructor(location: string) {
    this.location = location;
    this.renewal = renewalOf(location);
  }

  static async open(location: string): Promise<Sqlite> {
    const db = new Sqlite(location);
    await db.#use(() => Promise.resolve());
    return db;
  }

  read<T>(script: () => Script<T>): Promise<T> {
    return this.#use(({ connection }) => patiently(() => connection.run(script())))
      .catch((error) => Promise.reject(explain(this.location, error)));
  }

  write<T>(script: () => Script<T>, options?: WriteOptions<T>): Promise<T> {
    return this.#use(({ writer }) => writer.write(script, options));
  }

  onDue(listener: (lane: string) => void): void {
    this.#onDue = listener;
  }

  ready(): Promise<void> {
    return Promise.resolve();
  }

  format(): Promise<number> {
    return this.#use(({ connection }) => patiently(() => formatOf(connection, this.location)))
      .catch((error) => Promise.reject(explain(this.location, error)));
  }

  /** The copy that a migration kept goes too. */
  async scrub(): Promise<void> {
    try {
      for (let format = 1; format < FORMAT; format++) {
        for (const suffix of ["", "-wal", "-shm", ".part", ".part-wal", ".part-shm", ".part-journal"]) {
          rmSync(`${this.location}.format-${format}${suffix}`, { force: true });
        }
      }
      await (await import("./scrub.ts")).scrubFile(this.location);
    } catch (error) {
      throw explain(this.location, error);
    }
  }

  close(): Promise<void> {
    return this.#closing ??= this.#turns
      .then(() => this.#open?.writer.idle())
      .then(() => this.#open?.connection.close());
  }

  #use<T>(work: (open: Open) => Promise<T>): Promise<T> {
    if (this.#open) return work(this.#open);
    if (this.#closing) return Promise.reject(new StoreError(`The store ${this.location} is closed.`));
    const turn = this.#turns.then(() => this.#open ? work(this.#open) : this.#openFor(work));
    this.#turns = turn.catch(() => {});
    return turn;
  }

  /** Sharing takes a second file. With no room for that, each call has the store to itself and then lets go. */
  async #openFor<T>(work: (open: Open) => Promise<T>): Promise<T> {
    const shared = await openFile(this.location).catch((error: StoreError) => {
      if (!isFull(error.cause)) throw error;
    });
    const connection = shared ?? await openFile(this.location, { exclusive: true });
    connection.onDue = (lane) => this.#onDue(lane);
    const open = { connection, writer: new Writer(connection, this.location) };
    if (!shared) return await work(open).finally(() => connection.close());
    this.#open = open;
    return await work(open);
  }
}
