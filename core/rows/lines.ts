import { Buffer, isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { decode, encodingOf, SAMPLE_BYTES } from "../util/encoding.ts";

export const LONGEST_ROW = 8 * 2 ** 20;
const TOO_LONG = `This row is over ${LONGEST_ROW / 2 ** 20} MiB. Attach a long text as a file.`;

export interface Line {
  /** Counted from 1. */
  readonly line: number;
  readonly text: string;
}

/** A file that may be too large to hold in memory. */
export interface TextFile {
  readonly encoding: string;
  /** Reads it from its start. */
  lines(): AsyncGenerator<Line>;
}

/** Nothing can be read from this line on. */
export class Unreadable extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

export async function openText(path: string, longest = LONGEST_ROW): Promise<TextFile> {
  const encoding = await encodingOf(await sampleOf(path, longest));
  const isWide = encoding.startsWith("utf-16");

  function textOf({ line, text: raw }: Line): string {
    if (isWide || !/[\x80-\xff]/.test(raw)) return raw;
    const bytes = Buffer.from(raw, "latin1");
    try {
      // Exports that were joined may differ, and Western text is never valid UTF-8 by chance.
      return decode(bytes, encoding === "windows-1252" && isUtf8(bytes) ? "utf-8" : encoding);
    } catch {
      throw new Unreadable(line, `This line is not valid ${encoding}. Save the whole file as UTF-8.`);
    }
  }

  return {
    encoding,
    async *lines(): AsyncGenerator<Line> {
      for await (const raw of rawLines(path, longest, isWide ? encoding : undefined)) {
        yield { line: raw.line, text: textOf(raw).replace(/^\uFEFF+/, "") };
      }
    },
  };
}

/** The bytes that show a file's encoding: its start where that is UTF-16, and otherwise its lines that are not UTF-8. */
async function sampleOf(path: string, longest: number): Promise<Buffer> {
  const start = Buffer.concat(await createReadStream(path, { end: 4095 }).toArray());
  if (start.includes(0) || /^(fffe|feff)/.test(start.toString("hex", 0, 2))) return start;
  let sample = "";
  try {
    for await (const { text } of rawLines(path, longest)) {
      if (/[\x80-\xff]/.test(text) && !isUtf8(Buffer.from(text, "latin1"))) sample += `${text}\n`;
      if (sample.length > SAMPLE_BYTES) break;
    }
  } catch (error) {
    // It comes again, in its place among the rows.
    if (!(error instanceof Unreadable)) throw error;
  }
  return Buffer.from(sample, "latin1");
}

/** Without a `wide` encoding, each character of a line is one of its bytes. */
async function* rawLines(path: string, longest: number, wide?: string): AsyncGenerator<Line> {
  const decoder = wide && new TextDecoder(wide, { fatal: true });
  let [line, unended, held] = [0, "", ""];
  for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
    const piece = held + (decoder ? decoder.decode(bytes, { stream: true }) : bytes.toString("latin1"));
    // A line's end may go on in the next piece.
    held = /\r{0,2}$/.exec(piece.slice(-2))![0];
    const texts = piece.slice(0, piece.length - held.length).split(/\r\r?\n|\r|\n/);
    texts[0] = unended + texts[0];
    if (texts[0].length > longest) throw new Unreadable(line + 1, TOO_LONG);
    unended = texts.pop()!;
    for (const text of texts) yield { line: ++line, text };
  }
  if (unended) yield { line: ++line, text: unended };
}
