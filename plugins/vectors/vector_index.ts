import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { Embed } from "../../core/contracts/tool.ts";
import { LLMProviderError, messageOf } from "../../core/data/errors.ts";
import { VectorCache } from "./cache.ts";
import { nearest, normalised } from "./ranking.ts";

/** What a search needs of a tool's or a capability's context. */
export interface SearchContext {
  readonly embed?: Embed;
  readonly signal: AbortSignal;
}

/** Looks a text up by its key. It may be gone by then. */
type TextOf = (key: string) => string | undefined;

/** One search's calls of the model. */
interface Work {
  readonly embed: (texts: readonly string[]) => Promise<Float32Array[]>;
  readonly textOf: TextOf;
  /** No new batch starts after this. */
  readonly until: number;
}

/** A search ends well within a tool's usual 30 seconds, whatever the host does. */
const PATIENCE_MS = 20_000;
const LONGEST_QUERY = 2_000;
const BATCH_SIZE = 32;
const BATCHES_AT_ONCE = 4;

/** Finds texts by meaning. A text's key is its digest, so a text is embedded once however often it moves. */
export class VectorIndex {
  readonly #host: PluginHost;
  readonly #name: string;
  readonly #cache: VectorCache;
  readonly #patienceMs: number;
  readonly #vectors = new Map<string, Float32Array>();
  /** The keys that have no vector yet. */
  readonly #missing = new Set<string>();
  #keys: ReadonlySet<string> | undefined;
  #dimensions = 0;
  #filling: Promise<unknown> = Promise.resolve();

  /** `corpus` says whose texts these are. No corpus can see another's vectors. */
  constructor(host: PluginHost, name: "knowledge" | "memory", corpus: string, patienceMs = PATIENCE_MS) {
    this.#host = host;
    this.#name = name;
    this.#cache = new VectorCache(host, name, corpus);
    this.#patienceMs = patienceMs;
  }

  /** Says which texts there are. The vectors of all others are deleted. */
  setKeys(keys: ReadonlySet<string>): void {
    if (keys === this.#keys) return;
    const gone = this.#keys?.difference(keys);
    if (!gone || gone.size) this.#cache.retain(keys);
    for (const key of gone ?? []) {
      this.#vectors.delete(key);
      this.#missing.delete(key);
    }
    for (const key of keys) if (!this.#keys?.has(key)) this.#missing.add(key);
    this.#keys = keys;
  }

  /** The keys of the texts nearest to the query. Where the model fails, it warns, and finds fewer or none. */
  async search(query: string, textOf: TextOf, { embed, signal }: SearchContext): Promise<string[]> {
    if (!embed || !query.trim() || !this.#keys?.size) return [];
    const until = performance.now() + this.#patienceMs / 2;
    const timeout = AbortSignal.timeout(this.#patienceMs);
    const patience = AbortSignal.any([signal, timeout]);
    const warn = (what: string, error: unknown): void => {
      signal.throwIfAborted();
      const why = timeout.aborted ? `no answer in ${this.#patienceMs} ms.` : messageOf(error);
      this.#host.warn(`${what} is searched by words alone, as ${this.#host.embeddingModel} failed: ${why}`);
    };

    let vector;
    try {
      [vector] = await embed([query.slice(0, LONGEST_QUERY)], "query", patience);
    } catch (error) {
      warn(`The ${this.#name}`, error);
      return [];
    }
    this.#setDimensions(vector.length);
    if (this.#missing.size) {
      const work: Work = { embed: (texts) => embed(texts, "document", patience), textOf, until };
      // Searches take turns, so that those which arrive together embed a text once.
      this.#filling = this.#filling.catch(() => {}).then(() => this.#fill(work));
      await this.#filling.catch((error) => warn(`Part of the ${this.#name}`, error));
    }
    return nearest(this.#vectors, normalised(vector));
  }

  /** Vectors of another length come from another model, whatever its name. */
  #setDimensions(dimensions: number): void {
    if (dimensions === this.#dimensions) return;
    this.#dimensions = dimensions;
    for (const key of this.#vectors.keys()) this.#missing.add(key);
    this.#vectors.clear();
  }

  async #fill(work: Work): Promise<void> {
    this.#take(this.#cache.read([...this.#missing], this.#dimensions));
    const queue = [...this.#missing];
    const drain = async (): Promise<void> => {
      while (queue.length && performance.now() < work.until) {
        await this.#embed(queue.splice(-BATCH_SIZE), work);
      }
    };
    for (const outcome of await Promise.allSettled(Array.from({ length: BATCHES_AT_ONCE }, drain))) {
      if (outcome.status === "rejected") throw outcome.reason;
    }
    if (queue.length) {
      this.#host.warn(
        `Part of the ${this.#name} is searched by words alone, until later searches have embedded it.`,
      );
    }
  }

  /** Halves a batch that the host refuses, which finds the size that it takes, or the one text that it will not. */
  async #embed(wanted: readonly string[], work: Work): Promise<void> {
    const batch = wanted.map((key) => ({ key, text: work.textOf(key)! })).filter(({ text }) => text);
    if (!batch.length) return;
    try {
      const vectors = await work.embed(batch.map(({ text }) => text));
      const made = new Map(batch.map(({ key }, index) => [key, normalised(vectors[index])]));
      this.#cache.write(this.#take(made));
    } catch (error) {
      if (!(error instanceof LLMProviderError && error.code === "provider_rejected")) throw error;
      if (wanted.length > 1) {
        await this.#embed(wanted.slice(0, wanted.length / 2), work);
        return await this.#embed(wanted.slice(wanted.length / 2), work);
      }
      this.#missing.delete(wanted[0]);
      this.#host.warn(`A text in the ${this.#name} is searched by words alone: ${error.message}`);
    }
  }

  /** Keeps the vectors that are still wanted, and returns them. */
  #take(vectors: Map<string, Float32Array>): Map<string, Float32Array> {
    for (const [key, vector] of vectors) {
      if (vector.length === this.#dimensions && this.#missing.delete(key)) this.#vectors.set(key, vector);
      else vectors.delete(key);
    }
    return vectors;
  }
}
