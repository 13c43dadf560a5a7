// deno-lint-ignore-file require-await -- `async` turns a refusal into a rejection, as in any other store.
import type { Memory, MemoryBackend, MemoryScope, Recoding, Whose } from "../../core/contracts/store.ts";
import { covers } from "./rules.ts";

/** Long-term memory for the store that lives in this process. */
export class MemoryMemories implements MemoryBackend {
  /** By namespace and user, then by tenant, and then by id. */
  readonly #users = new Map<string, Map<string | null, Map<string, Memory>>>();

  async add(scope: MemoryScope, memory: Memory): Promise<void> {
    const tenants = this.#users.get(userOf(scope)) ?? new Map();
    const kept = tenants.get(scope.tenant ?? null) ?? new Map();
    this.#users.set(userOf(scope), tenants.set(scope.tenant ?? null, kept.set(memory.id, memory)));
  }

  /** Its Unicode patterns take time to compile, which a team without memory should not spend. */
  async search(scope: MemoryScope, query: string, limit: number): Promise<Memory[]> {
    return (await import("./words.ts")).bestMatches(await this.list(scope, Infinity), query, limit);
  }

  async list(scope: MemoryScope, limit: number): Promise<Memory[]> {
    const tenants = this.#users.get(userOf(scope));
    const isOnly = scope.tenant === undefined && tenants?.size === 1;
    const kept = isOnly ? [...tenants.values()][0] : tenants?.get(scope.tenant ?? null);
    return [...kept?.values() ?? []].reverse().slice(0, limit);
  }

  async remove(scope: MemoryScope, id: string): Promise<boolean> {
    return this.#users.get(userOf(scope))?.get(scope.tenant ?? null)?.delete(id) ?? false;
  }

  erase(whose: Whose): number {
    let count = 0;
    for (const [user, tenants] of this.#users) {
      for (const [tenant, kept] of tenants) {
        if (!covers(whose, JSON.parse(user)[1], tenant)) continue;
        count += kept.size;
        tenants.delete(tenant);
      }
      if (!tenants.size) this.#users.delete(user);
    }
    return count;
  }

  rewrite(recoding: Recoding): void {
    for (const kept of this.#users.values().flatMap((tenants) => tenants.values())) {
      for (const [id, memory] of kept) kept.set(id, { ...memory, text: recoding.text(memory.text) });
    }
  }
}

function userOf({ namespace, userId }: MemoryScope): string {
  return JSON.stringify([namespace, userId]);
}
