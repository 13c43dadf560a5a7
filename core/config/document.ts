import type { Problem } from "../data/errors.ts";

export type Path = Problem["path"];

export const MOST_BYTES = 5 * 1024 * 1024;
export const MOST_LEVELS = 64;
export const TOO_LARGE = "This is over 5 MB, which is the most that a config may hold.";
export const TOO_DEEP = `This nests deeper than ${MOST_LEVELS} levels, which is the most that a config may.`;

/** Parsed text that remembers where each of its keys stands. */
export interface Document {
  readonly data: unknown;
  /** Where the key at `path` starts, or else the nearest key around it. Nothing, where it cannot be told. */
  offsetOf(path: Path): number | undefined;
  /** A number or a boolean as it was typed, so that `3.10` can still be read as text. */
  spellingOf?(path: Path): string | undefined;
}

/** Text that cannot be parsed. */
export class ParseError extends SyntaxError {
  readonly mistakes: readonly { readonly message: string; readonly offset: number }[];

  constructor(...mistakes: ParseError["mistakes"]) {
    super(mistakes[0].message);
    this.mistakes = mistakes;
  }
}

export interface Position {
  readonly line: number;
  readonly column: number;
}

/** Turns offsets into lines and columns, counted from 1. It reads the text only once it is asked. */
export function positionsIn(text: string): (offset: number) => Position {
  let starts: number[] | undefined;
  return (offset) => {
    starts ??= [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (starts[middle] <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - starts[low] + 1 };
  };
}

/** Why data is too deep or too large to read, if it is. Shared parts count each time that they appear. */
export function sizeMistake(data: unknown): string | undefined {
  let room = MOST_BYTES;
  const measure = (value: unknown, level: number): string | undefined => {
    room -= typeof value === "string" ? value.length + 1 : 1;
    if (room < 0) return TOO_LARGE;
    if (typeof value !== "object" || value === null) return undefined;
    if (level > MOST_LEVELS) return TOO_DEEP;
    for (const member of Object.values(value)) {
      const mistake = measure(member, level + 1);
      if (mistake) return mistake;
    }
  };
  return measure(data, 1);
}
