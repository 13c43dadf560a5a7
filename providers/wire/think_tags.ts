import type { Draft } from "./draft.ts";
import { asText } from "./json.ts";

const OPEN = "<think>";
const CLOSE = "</think>";

/** Splits a reply that starts with `<think>…</think>` as it streams. A tag anywhere else is part of the answer. */
export class ThinkTags {
  readonly #draft: Draft;
  #place: "before" | "inside" | "after" | "answer" = "before";
  /** Text that may turn out to be the start of a tag. */
  #held = "";
  #thought = "";

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  write(written: unknown): void {
    const piece = asText(written);
    if (this.#place === "answer" || !piece) return this.#draft.say(piece);
    const text = this.#held + piece;
    this.#held = "";
    if (this.#place === "before") this.#open(text);
    else if (this.#place === "inside") this.#close(text);
    else this.#answer(text.trimStart());
  }

  /** Lets go of what was held, and returns what stood between the tags. */
  end(): string {
    if (this.#place === "inside") this.#think(this.#held);
    else this.#draft.say(this.#held);
    return this.#thought;
  }

  #open(text: string): void {
    const start = text.trimStart();
    if (start.startsWith(OPEN)) {
      this.#place = "inside";
      this.#close(start.slice(OPEN.length));
    } else if (OPEN.startsWith(start)) this.#held = text;
    else this.#answer(text);
  }

  #close(text: string): void {
    const end = text.indexOf(CLOSE);
    if (end >= 0) {
      this.#think(text.slice(0, end));
      this.#place = "after";
      return this.#answer(text.slice(end + CLOSE.length).trimStart());
    }
    const tail = text.slice(text.lastIndexOf("<"));
    if (CLOSE.startsWith(tail)) this.#held = tail;
    this.#think(text.slice(0, text.length - this.#held.length));
  }

  #think(text: string): void {
    this.#thought += text;
    this.#draft.think(text);
  }

  #answer(text: string): void {
    if (text) this.#place = "answer";
    this.#draft.say(text);
  }
}
