import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { Memory, MemoryScope, Whose } from "../../core/contracts/store.ts";
import { digest } from "../../core/util/digest.ts";
import { eraseVectors } from "../vectors/cache.ts";
import { type SearchContext, VectorIndex } from "../vectors/vector_index.ts";

/** They are listed for each search. Older ones are still found by their words. */
const MOST_MEMORIES = 2_000;
/** A server meets any number of users. */
const MOST_SCOPES = 200;

/** Searches memories by meaning, with an index for each scope. The backend alone says which memories there are. */
export class MemoryVectors {
  readonly #host: PluginHost;
  /** The one that was used last comes last. */
  readonly #indexes = new Map<string, VectorIndex>();

  constructor(host: PluginHost) {
    this.#host = host;
  }

  async search(scope: MemoryScope, query: string, context: SearchContext): Promise<Memory[]> {
    const memories = await this.update(scope);
    const near = await this.#indexOf(scope).search(query, (key) => memories.get(key)?.text, context);
    return near.flatMap((key) => memories.get(key) ?? []);
  }

  /** Makes a scope's index agree with its memories, and returns them by key. */
  async update(scope: MemoryScope): Promise<Map<string, Memory>> {
    const listed = await this.#host.store.memories.list(scope, MOST_MEMORIES);
    const memories = new Map(listed.map((memory) => [digest(memory.text), memory]));
    this.#indexOf(scope).setKeys(new Set(memories.keys()));
    return memories;
  }

  /** An earlier release kept a corpus with no tenant, so a namesake's goes too, and is made again. */
  async erase(whose: Whose): Promise<void> {
    const goes = (corpus: string): boolean => {
      const [, userId, tenant = whose.tenant] = JSON.parse(corpus);
      return (whose.userId ?? userId) === userId && (whose.tenant === undefined || whose.tenant === tenant);
    };
    for (const corpus of this.#indexes.keys()) if (goes(corpus)) this.#indexes.delete(corpus);
    await eraseVectors(this.#host, "memory", goes);
  }

  #indexOf({ namespace, userId, tenant }: MemoryScope): VectorIndex {
    const corpus = JSON.stringify(tenant === null ? [namespace, userId] : [namespace, userId, tenant]);
    const index = this.#indexes.get(corpus) ?? new VectorIndex(this.#host, "memory", corpus);
    this.#indexes.delete(corpus);
    this.#indexes.set(corpus, index);
    if (this.#indexes.size > MOST_SCOPES) this.#indexes.delete(this.#indexes.keys().next().value!);
    return index;
  }
}
