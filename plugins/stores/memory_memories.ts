import type { Memory, MemoryBackend, MemoryScope } from "../../core/contracts/store.ts";

interface Kept {
  readonly memory: Memory;
  readonly terms: Set<string>;
}

/** Long-term memory for the store that lives in this process. */
export function memoriesInMemory(): MemoryBackend {
  /** By namespace and user, then by tenant, and then by id. */
  const users = new Map<string, Map<string | null, Map<string, Kept>>>();
  const userOf = ({ namespace, userId }: MemoryScope): string => JSON.stringify([namespace, userId]);

  /** Newest first. */
  function keptIn(scope: MemoryScope): Kept[] {
    const tenants = users.get(userOf(scope));
    const isOnly = scope.tenant === undefined && tenants?.size === 1;
    const kept = isOnly ? [...tenants.values()][0] : tenants?.get(scope.tenant ?? null);
    return [...kept?.values() ?? []].reverse();
  }

  return {
    async add(scope, memory): Promise<void> {
      const terms = new Set(await termsOf(memory.text));
      const tenants = users.get(userOf(scope)) ?? new Map();
      const kept = tenants.get(scope.tenant ?? null) ?? new Map();
      users.set(userOf(scope), tenants.set(scope.tenant ?? null, kept.set(memory.id, { memory, terms })));
    },

    async search(scope, query, limit): Promise<Memory[]> {
      const wanted = await termsOf(query);
      const kept = keptIn(scope);
      const scores = new Map<Memory, number>();
      for (const term of wanted) {
        const matches = kept.filter(({ terms }) => terms.has(term));
        const rarity = Math.log(1 + kept.length / matches.length);
        for (const { memory } of matches) scores.set(memory, (scores.get(memory) ?? 0) + rarity);
      }
      return [...scores].sort(([, a], [, b]) => b - a).slice(0, limit).map(([memory]) => memory);
    },

    list: (scope, limit) => Promise.resolve(keptIn(scope).slice(0, limit).map(({ memory }) => memory)),
    remove: (scope, id) =>
      Promise.resolve(users.get(userOf(scope))?.get(scope.tenant ?? null)?.delete(id) ?? false),
  };
}

/** Its Unicode patterns take time to compile, which a team without memory should not spend. */
async function termsOf(text: string): Promise<string[]> {
  return (await import("./words.ts")).termsOf(text);
}
