/** The usual constant of reciprocal rank fusion. It keeps one list's first place from outweighing all else. */
const RANK_OFFSET = 60;

/** How many results each way of searching gives to the fusion. */
export const CANDIDATES = 50;

/** Merges rankings by reciprocal rank, as their scores cannot be compared. The earlier ranking wins a tie. */
export function fuse<Item extends { readonly id: unknown }>(...rankings: readonly Item[][]): Item[] {
  const scored = new Map<unknown, { item: Item; score: number }>();
  for (const ranking of rankings) {
    for (const [rank, item] of ranking.entries()) {
      const score = (scored.get(item.id)?.score ?? 0) + 1 / (RANK_OFFSET + rank + 1);
      scored.set(item.id, { item, score });
    }
  }
  return [...scored.values()].sort((a, b) => b.score - a.score).map(({ item }) => item);
}

/** The vector at length 1, so that a dot product with it is a cosine. */
export function normalised(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((value) => value / length);
}

/** The keys of the vectors that are most like the query, best first. Those with no likeness at all are left out. */
export function nearest(vectors: ReadonlyMap<string, Float32Array>, query: Float32Array): string[] {
  const best: { key: string; score: number }[] = [];
  let least = 0;
  vectors.forEach((vector, key) => {
    const score = dot(vector, query);
    if (!(score > least)) return;
    best.splice(best.findLastIndex((other) => other.score >= score) + 1, 0, { key, score });
    if (best.length > CANDIDATES) best.pop();
    if (best.length === CANDIDATES) least = best.at(-1)!.score;
  });
  return best.map(({ key }) => key);
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index] * b[index];
  return sum;
}
