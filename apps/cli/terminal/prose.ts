import { widthOf } from "./text.ts";

/** Code, tables and JSON, which a line break would spoil for copying. */
const VERBATIM = /^(\t| {4}|\s*[|{"]|\s*\[[{["])/;
const FENCE = /^\s*(```|~~~)/;
const BULLET = /^\s*([-*+] |\d+[.)] )?/;
const ERASE_TO_END = "\x1b[K";

/** Breaks streamed text between words. Nothing is held back: a word that outgrows its row moves to the next. */
export class Prose {
  readonly #width: () => number;
  /** The start of the text since its last line break, which tells what kind of line it is. */
  #line = "";
  #column = 0;
  /** The word at the end of the row. */
  #word = "";
  #isCode = false;

  constructor(width: () => number) {
    this.#width = width;
  }

  /** What to write for the next piece of safe text. */
  add(text: string): string {
    return (text.match(/\n|[^\S\n]|\S+/g) ?? []).map((piece) => this.#place(piece)).join("");
  }

  #place(piece: string): string {
    if (piece === "\n") {
      if (FENCE.test(this.#line)) this.#isCode = !this.#isCode;
      [this.#line, this.#column, this.#word] = ["", 0, ""];
      return piece;
    }
    if (this.#line.length < 40) this.#line += piece;
    if (this.#isCode || VERBATIM.test(this.#line)) return piece;
    // The last column stays free, as terminals disagree on where the cursor is once it is filled.
    const room = this.#width() - 1;
    const wasFitting = this.#column <= room;
    this.#column += widthOf(piece);
    if (/\s/.test(piece)) {
      this.#word = "";
      return this.#column > room ? "" : piece;
    }
    // A word that is wider than a row, such as a link, is left for the terminal to break.
    if (this.#word && !wasFitting) return piece;
    const shown = widthOf(this.#word);
    const indent = " ".repeat(this.#line.match(BULLET)![0].length);
    this.#word += piece;
    const moved = indent.length + shown + widthOf(piece);
    if (this.#column <= room || shown && moved > room || moved === this.#column) return piece;
    this.#column = moved;
    return `${shown ? `\x1b[${shown}D${ERASE_TO_END}` : ""}\n${indent}${this.#word}`;
  }
}
