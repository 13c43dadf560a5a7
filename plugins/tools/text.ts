const LONGEST_TEXT = 1_000_000;
const WINDOW = 1_000;

export type Operation = "upper" | "lower" | "title" | "reverse" | "strip";

/** Characters are what a reader sees as one, and words are found in scripts without spaces too. */
export function countText(text: string): { words: number; characters: number; lines: number } {
  let [words, characters] = [0, 0];
  // A hyphen joins, as it does in a word processor's count.
  for (const { isWordLike } of segments(text.replace(/(?<=\p{L})-(?=\p{L})/gu, ""), "word")) {
    if (isWordLike) words++;
  }
  for (const _ of segments(text, "grapheme")) characters++;
  const lines = text.split(/\r\n|[\r\n]/);
  return { words, characters, lines: lines.at(-1) ? lines.length : lines.length - 1 };
}

export function transformText(text: string, operation: Operation): string {
  switch (operation) {
    case "upper":
      return text.toUpperCase();
    case "lower":
      return text.toLowerCase();
    case "strip":
      return text.trim();
    case "reverse":
      return Array.from(segments(text, "grapheme"), ({ segment }) => segment)
        .reverse().join("");
    case "title":
      return Array.from(segments(text, "word"), ({ segment }) => capitalize(segment)).join("");
  }
}

function capitalize(word: string): string {
  return word.toLowerCase().replace(/^./u, (first) => first.toUpperCase());
}

/** Segments a window at a time, as `Intl.Segmenter` takes quadratic time over one long string. */
function* segments(text: string, granularity: "word" | "grapheme"): Generator<Intl.SegmentData> {
  if (text.length > LONGEST_TEXT) {
    throw new Error(`The text is over ${LONGEST_TEXT} characters. Split it up.`);
  }
  const segmenter = new Intl.Segmenter("en", { granularity });
  for (let start = 0; start < text.length;) {
    const found = [...segmenter.segment(text.slice(start, start + WINDOW))];
    // The last two may join with what follows the window, so the next one starts with them.
    const whole = start + WINDOW < text.length && found.length > 2 ? found.slice(0, -2) : found;
    yield* whole;
    start += found[whole.length]?.index ?? WINDOW;
  }
}
