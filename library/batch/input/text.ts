import { Buffer, isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { utf16Order } from "../../../core/util/text.ts";

export const LONGEST_ROW = 8 * 2 ** 20;
export const TOO_LONG = `This row is over ${LONGEST_ROW / 2 ** 20} MiB. Attach a long text as a file.`;

export interface Line {
  /** Counted from 1. */
  readonly line: number;
  readonly text: string;
}

/** Nothing can be read from this line on. */
export class Unreadable extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

export interface ReadOptions {
  readonly longest?: number;
  /** Hears of each line that is not Unicode, and so was taken for Windows-1252. */
  onGuess?(line: number): void;
}

/** The lines of a file as people save it. Each is decoded on its own, as files that were joined may differ. */
export async function* readLines(path: string, options: ReadOptions = {}): AsyncGenerator<Line> {
  const { longest = LONGEST_ROW, onGuess } = options;
  let wide: InstanceType<typeof TextDecoder> | null | undefined;
  let [line, unended, held] = [0, "", ""];

  function decode(raw: string): Line {
    if (raw.length > longest) throw new Unreadable(line + 1, TOO_LONG);
    line++;
    const text = wide || !/[\x80-\xff]/.test(raw) ? raw : fromBytes(raw, () => onGuess?.(line));
    return { line, text: text.replace(/^\uFEFF+/, "") };
  }

  for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
    const order = wide === undefined && utf16Order(bytes);
    wide ??= order ? new TextDecoder(order) : null;
    const piece = held + (wide ? wide.decode(bytes, { stream: true }) : bytes.toString("latin1"));
    // A line's end may go on in the next piece.
    held = /\r{0,2}$/.exec(piece.slice(-2))![0];
    const raws = piece.slice(0, piece.length - held.length).split(/\r\r?\n|\r|\n/);
    raws[0] = unended + raws[0];
    unended = raws.pop()!;
    for (const raw of raws) yield decode(raw);
    if (unended.length > longest) throw new Unreadable(line + 1, TOO_LONG);
  }
  if (unended) yield decode(unended);
}

function fromBytes(latin1: string, onGuess: () => void): string {
  const bytes = Buffer.from(latin1.replace(/^(\xef\xbb\xbf)+/, ""), "latin1");
  if (isUtf8(bytes)) return bytes.toString();
  onGuess();
  // Streaming avoids a fast path in Node 22 that reads Windows-1252 as Latin-1.
  return new TextDecoder("windows-1252").decode(bytes, { stream: true });
}
