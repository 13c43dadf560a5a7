import { existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import { messageOf } from "../../core/data/errors.ts";
import { loadSqlite } from "../../core/util/sqlite.ts";
import { storeFile } from "../tools/files/fence.ts";
import { cacheFolder } from "./folders.ts";

const SCHEMA = `
  PRAGMA busy_timeout = 10000;
  PRAGMA secure_delete = ON;
  CREATE TABLE IF NOT EXISTS vectors (corpus TEXT, key TEXT, model TEXT, vector BLOB, UNIQUE (corpus, key, model));`;
const DAMAGE = /malformed|corrupt|not a database|no such column|file format/i;

/** Leaves nothing of some corpora in their file, which may be from before the store was encrypted. */
export async function eraseVectors(
  host: PluginHost,
  name: string,
  goes: (corpus: string) => boolean,
): Promise<void> {
  const store = storeFile(host);
  const file = join(`${store}-vectors`, `${name}.db`);
  if (!store || !existsSync(file)) return;
  const db = new (loadSqlite().DatabaseSync)(file);
  try {
    db.exec(SCHEMA);
    const corpora = db.prepare("SELECT DISTINCT corpus FROM vectors").all().map(({ corpus }) =>
      String(corpus)
    );
    db.prepare("DELETE FROM vectors WHERE corpus IN (SELECT value FROM json_each(?))")
      .run(JSON.stringify(corpora.filter(goes)));
    await (await import("../stores/sqlite/scrub.ts")).scrubFile(file);
  } catch (error) {
    if (!DAMAGE.test(messageOf(error))) throw error;
    rmSync(file);
  } finally {
    db.close();
  }
}

/** One corpus's vectors, in a file beside a SQLite store. With any other store, or an encrypted one, it holds nothing. */
export class VectorCache {
  readonly #host: PluginHost;
  readonly #file: string | undefined;
  readonly #corpus: string;
  readonly #model: string;

  constructor(host: PluginHost, name: string, corpus: string) {
    const folder = cacheFolder(host, "vectors");
    this.#host = host;
    this.#file = folder && join(folder, `${name}.db`);
    this.#corpus = corpus;
    this.#model = host.embeddingModel!;
  }

  /** Deletes the vectors of all other keys, and those that another model made. */
  retain(keys: ReadonlySet<string>): void {
    this.#use((db) => {
      db.prepare(
        "DELETE FROM vectors WHERE corpus = ? AND (model != ? OR key NOT IN (SELECT value FROM json_each(?)))",
      ).run(this.#corpus, this.#model, JSON.stringify([...keys]));
    });
  }

  /** Those of the keys' vectors that are here, and have this many numbers. */
  read(keys: readonly string[], dimensions: number): Map<string, Float32Array> {
    const vectors = new Map<string, Float32Array>();
    this.#use((db) => {
      const select = db.prepare("SELECT vector FROM vectors WHERE corpus = ? AND key = ? AND model = ?");
      for (const key of keys) {
        const bytes = select.get(this.#corpus, key, this.#model)?.vector as Uint8Array | undefined;
        if (bytes?.length !== dimensions * Float32Array.BYTES_PER_ELEMENT) continue;
        vectors.set(key, new Float32Array(bytes.slice().buffer));
      }
    });
    return vectors;
  }

  write(vectors: ReadonlyMap<string, Float32Array>): void {
    this.#use((db) => {
      const replace = db.prepare("REPLACE INTO vectors VALUES (?, ?, ?, ?)");
      for (const [key, { buffer }] of vectors) {
        replace.run(this.#corpus, key, this.#model, new Uint8Array(buffer));
      }
    });
  }

  /** Runs one transaction. Most searches need none, so the file is not kept open. Losing it fails no search. */
  #use(work: (db: DatabaseSync) => void): void {
    const file = this.#file;
    if (!file) return;
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      const db = new (loadSqlite().DatabaseSync)(file);
      try {
        db.exec(`${SCHEMA} BEGIN`);
        work(db);
        db.exec("COMMIT");
      } finally {
        db.close();
      }
    } catch (error) {
      const message = messageOf(error);
      if (!DAMAGE.test(message)) {
        return this.#host.warn(`Vectors are kept in memory, as ${file} cannot be used: ${message}`);
      }
      this.#host.warn(`The vectors in ${file} are damaged, so they are being made again: ${message}`);
      rmSync(file, { force: true });
    }
  }
}
