import { isRecord } from "../util/json.ts";

/** Below this length a value is a placeholder, such as `none`, and hiding it would mangle ordinary text. */
const SHORTEST_SECRET = 8;
/** Text is held back once it ends in this much of a credential. With less, ordinary words would be delayed. */
const OPENING = 4;

/** The credentials in use, so that they can be kept out of whatever is recorded or shown. */
export class Secrets {
  #values: string[] = [];
  #openings: string[] = [];

  add(value: string): void {
    if (value.length < SHORTEST_SECRET || this.#values.includes(value)) return;
    // A tool's result is often JSON as text, where a quote or a backslash is spelt differently.
    const spellings = new Set([...this.#values, value, escaped(value)]);
    // Longest first, as one credential may contain another.
    this.#values = [...spellings].sort((a, b) => b.length - a.length);
    this.#openings = [...new Set(this.#values.map((each) => each.slice(0, OPENING)))];
  }

  redact(text: string): string {
    return this.#values.reduce((safe, value) => safe.replaceAll(value, "[redacted]"), text);
  }

  /** Returns `value` itself where it holds no credential. */
  redactJson<T>(value: T): T {
    if (!this.#values.length || !this.#isIn(value)) return value;
    return JSON.parse(JSON.stringify(value), (_key, member) => {
      if (typeof member === "string") return this.redact(member);
      if (!isRecord(member)) return member;
      return Object.fromEntries(Object.entries(member).map(([key, each]) => [this.redact(key), each]));
    });
  }

  /** Whether a credential, or the opening of one, is anywhere in `text`. */
  opensIn(text: string): boolean {
    return this.#openings.some((opening) => text.includes(opening));
  }

  /** The length of `text` without an end that may turn out to be a credential. */
  safeLength(text: string): number {
    let length = text.length;
    for (const value of this.#values) {
      const opening = value.slice(0, OPENING);
      let index = text.indexOf(opening, text.length - value.length);
      while (index >= 0 && !value.startsWith(text.slice(index))) index = text.indexOf(opening, index + 1);
      if (index >= 0) length = Math.min(length, index);
    }
    return length;
  }

  #isIn(value: unknown): boolean {
    if (typeof value === "string") return this.#values.some((secret) => value.includes(secret));
    if (Array.isArray(value)) return value.some((each) => this.#isIn(each));
    return isRecord(value) && Object.keys(value).some((key) => this.#isIn(key) || this.#isIn(value[key]));
  }
}

/** Redacts a text that comes in pieces. Of a credential that is split among them, three characters at most show. */
export class RedactedStream {
  readonly #secrets: Secrets;
  readonly #show: (piece: string) => void;
  #lastShown = "";
  #held = "";

  constructor(secrets: Secrets, show: (piece: string) => void) {
    this.#secrets = secrets;
    this.#show = show;
  }

  write(piece: string): void {
    const joined = this.#lastShown + this.#held + piece;
    if (!this.#secrets.opensIn(joined)) {
      this.#lastShown = joined.slice(1 - OPENING);
      return this.#show(piece);
    }
    const text = this.#secrets.redact(joined);
    let start = 0;
    while (start < this.#lastShown.length && text[start] === this.#lastShown[start]) start++;
    const end = Math.max(start, this.#secrets.safeLength(text));
    this.#lastShown = text.slice(Math.max(0, end - OPENING + 1), end);
    this.#held = text.slice(end);
    if (end > start) this.#show(text.slice(start, end));
  }

  /** The text is whole, so what was held back is no credential. */
  end(): void {
    if (this.#held) this.#show(this.#held);
    this.discard();
  }

  /** The text is void, and another may follow. */
  discard(): void {
    this.#lastShown = this.#held = "";
  }
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
