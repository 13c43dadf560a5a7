import { isRecord } from "../util/json.ts";
import { OPENING, SecretIndex } from "./secret_index.ts";

/** Below this length a value is a placeholder, such as `none`, and hiding it would mangle ordinary text. */
const SHORTEST_SECRET = 8;

/** The credentials in use, so that they can be kept out of whatever is recorded or shown. */
export class Secrets {
  /** Its own, and then those of its ancestors. */
  readonly #indexes: SecretIndex[] = [new SecretIndex()];

  /** A set for what one run alone must hide. It also hides all that this one does, now or later. */
  child(): Secrets {
    const child = new Secrets();
    child.#indexes.push(...this.#indexes);
    return child;
  }

  add(value: string): void {
    if (value.length < SHORTEST_SECRET || this.#indexes[0].has(value)) return;
    this.#indexes[0].add(value);
    // A tool's result is often JSON as text, where a quote or a backslash is spelt differently.
    this.#indexes[0].add(escaped(value));
  }

  redact(text: string): string {
    const ranges = this.#indexes.flatMap((index) => index.rangesIn(text)).sort(([a], [b]) => a - b);
    let safe = "";
    let position = 0;
    for (const [start, end] of ranges) {
      // Credentials that overlap are hidden as one.
      if (start >= position) safe += `${text.slice(position, start)}[redacted]`;
      position = Math.max(position, end);
    }
    return safe + text.slice(position);
  }

  /** Returns `value` itself where it holds no credential. */
  redactJson<T>(value: T): T {
    if (this.#indexes.every(({ isEmpty }) => isEmpty) || !this.#isIn(value)) return value;
    return JSON.parse(JSON.stringify(value), (_key, member) => {
      if (typeof member === "string") return this.redact(member);
      if (!isRecord(member)) return member;
      return Object.fromEntries(Object.entries(member).map(([key, each]) => [this.redact(key), each]));
    });
  }

  /** Whether a credential, or the opening of one, is anywhere in `text`. */
  opensIn(text: string): boolean {
    for (const index of this.#indexes) if (index.opensIn(text)) return true;
    return false;
  }

  /** The length of `text` without an end that may turn out to be a credential. */
  safeLength(text: string): number {
    return Math.min(...this.#indexes.map((index) => index.unfinishedAt(text)));
  }

  #isIn(value: unknown): boolean {
    if (typeof value === "string") {
      return value.length >= SHORTEST_SECRET && this.opensIn(value) && this.redact(value) !== value;
    }
    if (typeof value !== "object" || value === null) return false;
    if (Array.isArray(value)) return value.some((each) => this.#isIn(each));
    for (const key in value) if (this.#isIn(key) || this.#isIn(Reflect.get(value, key))) return true;
    return false;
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
