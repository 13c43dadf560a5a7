import type { Memory } from "../../core/contracts/store.ts";

/** Scripts that put no space between words, or join particles to them. */
const UNSPACED =
  /([\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}]+)/u;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
const ACCENTS = /[\u0300-\u036f]/g;
const LONGEST = 64;

/**
 * The distinct search terms of a text, made of letters, marks and digits only. Every store indexes and
 * looks up these, so that all find the same memories and no query reaches a database as syntax.
 */
export function termsOf(text: string): string[] {
  const words = text.normalize("NFKD").replace(ACCENTS, "").normalize("NFC").toLowerCase().match(WORD) ?? [];
  // Splitting on a group leaves what it matched at the odd places.
  const terms = words.flatMap((word) =>
    word.split(UNSPACED).flatMap((part, i) => i % 2 ? grams(part) : stem(part))
  );
  return [...new Set(terms)].filter(Boolean);
}

/** The memories that have any word of a query, with no index. A term counts for more the fewer have it. */
export function bestMatches(memories: readonly Memory[], query: string, limit: number): Memory[] {
  const all = memories.map((memory) => ({ memory, terms: termsIn(memory) }));
  const scores = new Map<Memory, number>();
  for (const term of termsOf(query)) {
    const matches = all.filter(({ terms }) => terms.has(term));
    const rarity = Math.log(1 + all.length / matches.length);
    for (const { memory } of matches) scores.set(memory, (scores.get(memory) ?? 0) + rarity);
  }
  return [...scores].sort(([, a], [, b]) => b - a).slice(0, limit).map(([memory]) => memory);
}

const known = new WeakMap<Memory, ReadonlySet<string>>();

function termsIn(memory: Memory): ReadonlySet<string> {
  if (!known.has(memory)) known.set(memory, new Set(termsOf(memory.text)));
  return known.get(memory)!;
}

/** Each pair of neighbours, and each character that can be a word alone. */
function grams(text: string): string[] {
  const characters = [...text];
  if (characters.length === 1) return characters;
  const pairs = characters.slice(1).map((character, i) => characters[i] + character);
  return [...pairs, ...characters.filter((character) => /\p{sc=Han}/u.test(character))];
}

/** Drops the commonest English endings, so that "live" finds "lives" and "living". */
function stem(word: string): string {
  if (word.length > LONGEST) return [...word].slice(0, LONGEST).join("");
  return word.replace(/(?<=..)ie[sd]$/, "y").replace(/(?<=..[^s])s$/, "").replace(/(?<=...)(ing|ed|e)$/, "");
}
