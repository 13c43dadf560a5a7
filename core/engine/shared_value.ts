import type { Cursors, Store } from "../contracts/store.ts";

/** A small JSON value that all runs on a store share, such as who holds a `once` key. */
export class SharedValue<Value> {
  readonly name: string;
  readonly #cursors: Cursors;
  readonly #keptMs: number | undefined;
  readonly #tenant: string | undefined;

  /** With `keptMs`, a prune removes it that long after its last change. With `tenant`, it is erased with that. */
  constructor(store: Store, name: string, keptMs?: number, tenant?: string) {
    this.#tenant = tenant;
    this.#keptMs = keptMs;
    this.name = name;
    this.#cursors = store.cursors;
  }

  async get(): Promise<Value | undefined> {
    return parse(await this.#cursors.get(this.name));
  }

  /** Replaces it with what `change` makes of it, whatever else writes meanwhile. It gives the value that it replaced. */
  async update(change: (value: Value | undefined) => Value | undefined): Promise<Value | undefined> {
    for (;;) {
      const stored = await this.#cursors.get(this.name);
      const before = parse<Value>(stored);
      const after = change(before);
      if (after === before) return before;
      const keepUntil = after === undefined ? Date.now() : this.#keptMs && Date.now() + this.#keptMs;
      if (
        await this.#cursors.swap(this.name, stored, JSON.stringify(after ?? null), keepUntil, this.#tenant)
      ) {
        return before;
      }
    }
  }
}

function parse<Value>(stored: string | undefined): Value | undefined {
  return JSON.parse(stored ?? "null") ?? undefined;
}
