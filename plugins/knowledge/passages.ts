/** A piece of a document that is found, and read, by itself. */
export interface Passage {
  /** The headings above it, outermost first. */
  readonly heading: string;
  readonly text: string;
  /** Counted from 1, in a document that has pages. */
  readonly page?: number;
}

/** What is embedded of a passage. Its headings say what it is about. */
export function withHeading({ heading, text }: Passage): string {
  return heading ? `${heading}\n${text}` : text;
}

const LONGEST_PASSAGE = 1_500;
const LONGEST_HEADING = 200;

/** Stands for `#` before the headings of a converted document. Unicode keeps it out of all text. */
export const HEADING_MARK = "\uFDD0";

export function splitMarkdown(document: string): Passage[] {
  let fence = "";
  return splitAtHeadings(document, (line) => {
    const [, marks, rest] = /^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)/.exec(line) ?? [];
    if (marks && !fence) fence = marks;
    else if (marks?.startsWith(fence) && !rest.trim()) fence = "";
    return fence ? 0 : /^#{1,6}(?=[ \t])/.exec(line)?.[0].length;
  });
}

/** Splits a converted document, in which a `#` starts no heading. */
export function splitMarked(document: string): Passage[] {
  const marks = new RegExp(`^${HEADING_MARK}{1,6}`);
  return splitAtHeadings(document, (line) => marks.exec(line)?.[0].length);
}

/** `levelOf` counts the marks that make a line a heading. Long sections are split again. */
function splitAtHeadings(document: string, levelOf: (line: string) => number | undefined): Passage[] {
  const passages: Passage[] = [];
  const headings: string[] = [];
  let lines: string[] = [];

  /** A heading with nothing under it is a passage itself, unless the next section's path will hold it. */
  function endSection(nextLevel: number): void {
    const text = lines.join("\n").trim() ||
      (nextLevel > headings.length ? "" : headings.at(-1) ?? "");
    const heading = headings.filter(Boolean).join(" > ");
    for (const piece of pieces(text)) passages.push({ heading, text: piece });
    lines = [];
  }

  for (const line of document.split("\n")) {
    const level = levelOf(line);
    if (!level) {
      lines.push(line);
      continue;
    }
    endSection(level);
    const title = line.slice(level).trim();
    headings.length = level - 1;
    headings.push(title.slice(0, LONGEST_HEADING).toWellFormed());
    if (title.length > LONGEST_HEADING) lines.push(title);
  }
  endSection(0);
  return passages;
}

/** Splits a page's plain text, in which a `#` starts no heading. */
export function splitPage(text: string, page: number): Passage[] {
  return Array.from(pieces(text), (piece) => ({ heading: "", text: piece, page }));
}

function* pieces(text: string): Generator<string> {
  for (let start = 0; start < text.length;) {
    const window = text.slice(start, start + LONGEST_PASSAGE);
    const length = start + window.length < text.length ? bestBreak(window) : window.length;
    const piece = window.slice(0, length).trim();
    if (piece) yield piece;
    start += length;
  }
}

/** The end of the last paragraph, or else sentence, line or word, that leaves a piece of a fair size. */
function bestBreak(window: string): number {
  for (const mark of ["\n\n", ". ", "。", "\n", " "]) {
    const at = window.lastIndexOf(mark);
    if (at > window.length / 3) return at + mark.length;
  }
  return /[\ud800-\udbff]$/.test(window) ? window.length - 1 : window.length;
}
