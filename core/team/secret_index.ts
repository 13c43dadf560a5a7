/** A credential is looked for wherever the text has this much of its start. */
export const OPENING = 4;
/** Up to this many openings, a search for each is quicker than one pass over the text. */
const FEW = 8;

/** Finds any of many credentials in a text, in about the time that it takes to find one. */
export class SecretIndex {
  readonly #values = new Set<string>();
  readonly #openings = new Set<string>();
  readonly #openingHashes = new Set<number>();
  #longest = 0;
  #sorted: string[] = [];

  get isEmpty(): boolean {
    return this.#values.size === 0;
  }

  has(value: string): boolean {
    return this.#values.has(value);
  }

  add(value: string): void {
    if (this.#values.has(value)) return;
    const opening = value.slice(0, OPENING);
    this.#values.add(value);
    this.#openings.add(opening);
    this.#openingHashes.add(opening.split("").reduce((hash, unit) => roll(hash, unit.charCodeAt(0)), 0));
    this.#longest = Math.max(this.#longest, value.length);
  }

  /** Whether `text` has the opening of a credential. Every delta is put to this. */
  opensIn(text: string): boolean {
    if (this.#openings.size > FEW) return this.#openingsIn(text).length > 0;
    for (const opening of this.#openings) if (text.includes(opening)) return true;
    return false;
  }

  #openingsIn(text: string): number[] {
    const places: number[] = [];
    let hash = 0;
    for (let end = 1; end <= text.length; end++) {
      hash = roll(hash, text.charCodeAt(end - 1));
      const start = end - OPENING;
      if (this.#openingHashes.has(hash) && this.#openings.has(text.slice(start, end))) places.push(start);
    }
    return places;
  }

  /** The start and the end of each credential in `text`. Where one begins with another, the longer counts. */
  rangesIn(text: string): [number, number][] {
    if (!this.opensIn(text)) return [];
    return this.#openingsIn(text).flatMap((start) => {
      const length = this.#longestAtStartOf(text.slice(start, start + this.#longest));
      return length ? [[start, start + length]] : [];
    });
  }

  /** Where an end of `text` starts that may turn out to be a credential, or else its length. */
  unfinishedAt(text: string): number {
    const tail = text.slice(-this.#longest);
    const start = this.#openingsIn(tail).find((place) => {
      const rest = tail.slice(place);
      return this.#valuesAround(rest).after?.startsWith(rest);
    });
    return start === undefined ? text.length : text.length - tail.length + start;
  }

  #longestAtStartOf(text: string): number {
    if (this.#values.has(text)) return text.length;
    const { before } = this.#valuesAround(text);
    if (before === undefined) return 0;
    // Any credential that the text starts with is also a start of the one that sorts just before the text.
    let shared = 0;
    while (before[shared] === text[shared]) shared++;
    return shared < OPENING ? 0 : this.#longestAtStartOf(text.slice(0, shared));
  }

  /** The last credential that sorts before `text`, and the first that does not. */
  #valuesAround(text: string): { before?: string; after?: string } {
    if (this.#sorted.length < this.#values.size) {
      this.#sorted = this.#sorted.concat([...this.#values].slice(this.#sorted.length)).sort();
    }
    let [low, high] = [0, this.#sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#sorted[middle] < text) low = middle + 1;
      else high = middle;
    }
    return { before: this.#sorted[low - 1], after: this.#sorted[low] };
  }
}

/** A hash of the last four characters, seven bits of each. */
function roll(hash: number, code: number): number {
  return ((hash << 7) | (code & 0x7f)) & 0xfffffff;
}
