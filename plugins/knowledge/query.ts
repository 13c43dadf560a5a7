/** The most passages that one query ranks. It is what keeps a search's cost from growing with the index. */
export const MOST_RANKED = 2_000;

const LONGEST_QUERY = 2_000;
const MOST_WORDS = 64;
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/gu;
const SOFT_HYPHEN = "\u00AD";
const SPLIT_WORD = /(?<!\p{L})(\p{L}+)[-\u00AD\u2010] *\n *(\p{L}+)/gu;

/** A word of the query, quoted for FTS5, and how many passages hold it. */
export interface Term {
  readonly phrase: string;
  readonly count: number;
}

/** FTS5 finds words by the spaces between them. In scripts with none, each character becomes a token. */
function spaced(text: string): string {
  return text.normalize("NFKC").replace(UNSPACED, " $& ");
}

/** A passage as it is indexed. "main-" and "tenance" on two lines may be one word or two, so both are found. */
export function indexed(text: string): string {
  const joined = Array.from(text.matchAll(SPLIT_WORD), ([, start, end]) => start + end);
  return spaced([text.replaceAll(SOFT_HYPHEN, ""), ...joined].join(" "));
}

/** The query's words as FTS5 phrases. Only letters and digits get through, so nothing is read as syntax. */
export function phrasesOf(query: string): string[] {
  const runs = query.slice(0, LONGEST_QUERY).toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  const words = runs.flatMap((run) => run.search(UNSPACED) < 0 ? run : wordsOf(run));
  return [...new Set(words)].slice(0, MOST_WORDS).map((word) => `"${spaced(word)}"`);
}

/**
 * Rounds of FTS5 queries, to try until there are enough results. Where the words match too many passages to
 * rank, the rarest pick the candidates, as they decide most of a BM25 score.
 */
export function plan(terms: readonly Term[], passages: number): string[][] {
  const present = terms.filter(({ count }) => count).sort((a, b) => a.count - b.count);
  if (!present.length) return [];
  let candidates = 0;
  const rare = present.filter(({ count }) => Math.min(candidates += count, passages) <= MOST_RANKED);
  const common = present.slice(rare.length);
  if (!common.length) return [[any(rare)]];
  // BM25 gives no weight to a word that over half of the passages hold.
  const telling = common.filter(({ count }) => count <= passages / 2);
  const rest = (telling.length ? telling : common).map(({ phrase }) => phrase);
  // Together these find what `any(rare)` does, but the telling words count towards the score.
  const byRare = telling.length
    ? ["AND", "NOT"].map((how) => `(${any(rare)}) ${how} (${any(telling)})`)
    : [any(rare)];
  return [
    rare.length ? byRare : [],
    rest.length > 1 ? [rest.join(" AND ")] : [],
    ...common.map(({ phrase }) => [phrase]),
  ];
}

function any(terms: readonly Term[]): string {
  return terms.map(({ phrase }) => phrase).join(" OR ");
}

function wordsOf(run: string): string[] {
  return Array.from(new Intl.Segmenter("en", { granularity: "word" }).segment(run), ({ segment }) => segment);
}
