import { createHash } from "node:crypto";
import { join, relative, resolve } from "node:path";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import { isInside } from "../tools/files/fence.ts";
import { cacheFolder } from "../vectors/folders.ts";
import { type SearchContext, VectorIndex } from "../vectors/vector_index.ts";
import { Collection } from "./collection.ts";
import type { Hit } from "./passage_index.ts";

/** Part of each index's name. Raise it when the passages change, and all are built anew. */
const FORMAT = 1;

/** One collection for each set of sources, so that no agent's files can show in, or rank, another's results. */
export class Library {
  readonly #host: PluginHost;
  readonly #collections = new Map<string, Collection>();

  constructor(host: PluginHost) {
    this.#host = host;
  }

  async search(
    sources: readonly string[],
    query: string,
    limit: number,
    context: SearchContext,
  ): Promise<string> {
    const collection = this.#collectionOf(sources);
    const hits = await collection.search(query, limit, context);
    if (hits.length) {
      return hits.map((hit, index) => `[${index + 1}] ${this.#cite(hit)}\n${hit.text}`).join("\n\n");
    }
    if (!collection.isEmpty) {
      return "No passage has any of those words. Try others.";
    }
    const names = sources.map((source) => this.#shown(resolve(this.#host.dir, source))).join(", ");
    throw new Error(`There is nothing to search: no document with any text was found in ${names}.`);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#collections.values()].map((collection) => collection.close()));
    this.#collections.clear();
  }

  #collectionOf(sources: readonly string[]): Collection {
    const paths = [...new Set(sources.map((source) => resolve(this.#host.dir, source)))].sort();
    const key = JSON.stringify([FORMAT, paths]);
    let collection = this.#collections.get(key);
    if (!collection) {
      const folder = cacheFolder(this.#host, "knowledge");
      const name = createHash("sha256").update(key).digest("hex").slice(0, 24);
      const file = folder && join(folder, `${name}.db`);
      const vectors = new VectorIndex(this.#host, "knowledge", name);
      collection = new Collection(paths, file, vectors, (message) => this.#host.warn(message));
      this.#collections.set(key, collection);
    }
    return collection;
  }

  #cite({ path, heading, page }: Hit): string {
    const place = page ? `page ${page}` : heading;
    return this.#shown(path) + (place && ` (${place})`);
  }

  #shown(path: string): string {
    return isInside(this.#host.dir, path) ? relative(this.#host.dir, path) || "." : path;
  }
}
