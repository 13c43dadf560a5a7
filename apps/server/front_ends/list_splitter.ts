import { Buffer } from "node:buffer";
import { BACKSLASH, COMMA, LIST, LIST_END, OBJECT, OBJECT_END, QUOTE } from "../shape.ts";

/** Takes the items of one list out of a JSON object as its bytes arrive. It parses nothing. */
export class ListSplitter {
  readonly #opening: RegExp;
  readonly #rest: Bytes;
  readonly #item: Bytes;
  /** What has come since the object's last comma, while that is short enough to be the list's key. */
  #member = "";
  #depth = 0;
  #isInText = false;
  #isEscaped = false;
  #isInList = false;
  #items = 0;

  constructor(key: string, mostBytes: number) {
    this.#opening = new RegExp(`^\\s*"${key}"\\s*:\\s*$`);
    this.#rest = new Bytes(mostBytes);
    this.#item = new Bytes(mostBytes);
  }

  /** The object with its list empty, or undefined where that is over the limit. */
  get rest(): Uint8Array | undefined {
    return this.#rest.take();
  }

  /** The items that end in this chunk. One that is over the limit is undefined. */
  split(chunk: Uint8Array): (Uint8Array | undefined)[] {
    const items: (Uint8Array | undefined)[] = [];
    let from = 0;
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index];
      const mark = this.#read(byte);
      if (mark === "list starts") this.#rest.add(chunk.subarray(from, from = index + 1));
      if (mark !== "item ends") continue;
      this.#item.add(chunk.subarray(from, index));
      from = byte === COMMA ? index + 1 : index;
      const item = this.#item.take();
      const isEmptyList = !this.#items++ && byte !== COMMA && item?.every((each) => each <= 0x20);
      if (!isEmptyList) items.push(item);
    }
    (this.#isInList ? this.#item : this.#rest).add(chunk.subarray(from));
    return items;
  }

  #read(byte: number): "list starts" | "item ends" | void {
    if (this.#isEscaped) this.#isEscaped = false;
    else if (byte === BACKSLASH) this.#isEscaped = true;
    else if (byte === QUOTE) this.#isInText = !this.#isInText;
    else if (!this.#isInText && MARKS.has(byte)) return this.#follow(byte);
    if (this.#depth === 1 && this.#member.length < LONGEST_KEY) this.#member += String.fromCharCode(byte);
  }

  #follow(mark: number): "list starts" | "item ends" | void {
    const [member, depth] = [this.#member, this.#depth];
    this.#member = "";
    if (mark === LIST || mark === OBJECT) {
      this.#depth++;
      if (mark !== LIST || !this.#opening.test(member)) return;
      this.#isInList = true;
      return "list starts";
    }
    if (mark !== COMMA) this.#depth--;
    if (!this.#isInList || depth !== 2) return;
    this.#isInList = mark === COMMA;
    return "item ends";
  }
}

const MARKS: ReadonlySet<number> = new Set([COMMA, LIST, LIST_END, OBJECT, OBJECT_END]);
const LONGEST_KEY = 1000;

/** Gathers chunks, and lets them go once they are over a limit. */
class Bytes {
  readonly #most: number;
  #chunks: Uint8Array[] = [];
  #size = 0;

  constructor(most: number) {
    this.#most = most;
  }

  add(chunk: Uint8Array): void {
    if ((this.#size += chunk.length) <= this.#most) this.#chunks.push(chunk);
    else this.#chunks = [];
  }

  take(): Uint8Array | undefined {
    const bytes = this.#size <= this.#most ? Buffer.concat(this.#chunks) : undefined;
    [this.#chunks, this.#size] = [[], 0];
    return bytes;
  }
}
