import type { Memory, MemoryBackend, MemoryScope } from "../../core/contracts/store.ts";

/** Long-term memory for the store that lives in this process. */
export function memoriesInMemory(): MemoryBackend {
  const scopes = new Map<string, Map<string, { memory: Memory; terms: Set<string> }>>();
  const keyOf = ({ namespace, userId, tenant }: MemoryScope): string =>
    JSON.stringify([namespace, userId, tenant]);

  return {
    async add(scope, memory): Promise<void> {
      const terms = new Set(await termsOf(memory.text));
      const kept = scopes.get(keyOf(scope)) ?? new Map();
      scopes.set(keyOf(scope), kept.set(memory.id, { memory, terms }));
    },

    async search(scope, query, limit): Promise<Memory[]> {
      const wanted = await termsOf(query);
      const kept = [...scopes.get(keyOf(scope))?.values() ?? []].reverse();
      const scores = new Map<Memory, number>();
      for (const term of wanted) {
        const matches = kept.filter(({ terms }) => terms.has(term));
        const rarity = Math.log(1 + kept.length / matches.length);
        for (const { memory } of matches) scores.set(memory, (scores.get(memory) ?? 0) + rarity);
      }
      return [...scores].sort(([, a], [, b]) => b - a).slice(0, limit).map(([memory]) => memory);
    },

    list(scope, limit): Promise<Memory[]> {
      const kept = [...scopes.get(keyOf(scope))?.values() ?? []].reverse();
      return Promise.resolve(kept.slice(0, limit).map(({ memory }) => memory));
    },

    remove: (scope, id) => Promise.resolve(scopes.get(keyOf(scope))?.delete(id) ?? false),
  };
}

/** Its Unicode patterns take time to compile, which a team without memory should not spend. */
async function termsOf(text: string): Promise<string[]> {
  return (await import("./words.ts")).termsOf(text);
}
