export type Random = ReturnType<typeof randomFrom>;

/** Choices that depend on the seed alone (mulberry32). */
export function randomFrom(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1);

  function next() {
    state = state + 0x6d2b79f5 | 0;
    let bits = Math.imul(state ^ state >>> 15, state | 1);
    bits ^= bits + Math.imul(bits ^ bits >>> 7, bits | 61);
    return ((bits ^ bits >>> 14) >>> 0) / 2 ** 32;
  }

  const int = (min: number, max: number) => min + Math.floor(next() * (max - min + 1));
  return {
    next,
    int,
    chance: (probability: number) => next() < probability,
    pick: <T>(...items: T[]) => items[int(0, items.length - 1)],
    list: <T>(min: number, max: number, make: (index: number) => T) =>
      Array.from({ length: int(min, max) }, (_, index) => make(index)),
  };
}
