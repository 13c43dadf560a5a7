import { safe } from "./text.ts";
import { counted } from "./units.ts";

const START = "\x1b[200~";
const END = "\x1b[201~";
const LONGEST_SHOWN = 1000;

/** Turns each paste that a line editor cannot show into a short label, and the labels back into their text. */
export class Pastes {
  readonly #labels = new Map<string, string>();
  #held = "";

  /** Takes input as it arrives, and gives the keys in it. An unfinished paste is held back. */
  read(text: string): string {
    let keys = "";
    for (this.#held += text;;) {
      const start = this.#held.indexOf(START);
      const upTo = start < 0 ? this.#held.length - partialStart(this.#held) : start;
      keys += this.#held.slice(0, upTo);
      this.#held = this.#held.slice(upTo);
      const end = this.#held.indexOf(END);
      if (end < 0) return keys;
      keys += this.fold(safe(this.#held.slice(START.length, end).replace(/\r\n?/g, "\n")));
      this.#held = this.#held.slice(end + END.length);
    }
  }

  fold(text: string): string {
    if (text.length <= LONGEST_SHOWN && !/[\n\t]/.test(text)) return text;
    const size = counted(text.trimEnd().split("\n").length, "line");
    if (!this.#labels.has(text)) this.#labels.set(text, `[paste ${this.#labels.size + 1}: ${size}]`);
    return this.#labels.get(text)!;
  }

  unfold(line: string): string {
    return line.replace(
      /\[paste \d+: [\d,]+ lines?\]/g,
      (found) => [...this.#labels].find(([, label]) => label === found)?.[0] ?? found,
    );
  }
}

/** How much of the text's end may be the first part of a paste's opening mark. */
function partialStart(text: string): number {
  const tail = text.slice(text.lastIndexOf("\x1b"));
  return START.startsWith(tail) ? tail.length : 0;
}
