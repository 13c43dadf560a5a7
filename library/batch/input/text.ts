import { createReadStream } from "node:fs";
import { utf16Order } from "../../../core/config/text.ts";

/** What `decodeText` gives for a whole file, a piece at a time. */
export async function* readText(path: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(await encodingOf(path));
  let held = "";
  let opening = true;
  for await (const bytes of createReadStream(path)) {
    const text = held + decoder.decode(bytes, { stream: true });
    // A line's end may go on in the next piece.
    held = /\r{0,2}$/.exec(text.slice(-2))![0];
    yield tidy(text.slice(0, text.length - held.length), opening);
    opening = false;
  }
  yield tidy(held + decoder.decode(), opening);
}

export async function* readLines(path: string): AsyncGenerator<{ line: number; text: string }> {
  let line = 0;
  let unended = "";
  for await (const piece of readText(path)) {
    const texts = piece.split("\n");
    texts[0] = unended + texts[0];
    unended = texts.pop()!;
    for (const text of texts) yield { line: ++line, text };
  }
  if (unended) yield { line: ++line, text: unended };
}

function tidy(text: string, opening: boolean): string {
  return (opening ? text.replace(/^\uFEFF+/, "") : text).replace(/\r\r?\n|\r/g, "\n");
}

/** The first byte that is not UTF-8 may be the last of the file, so this reads it all. */
async function encodingOf(path: string): Promise<string> {
  const strict = new TextDecoder("utf-8", { fatal: true });
  let opening = true;
  for await (const bytes of createReadStream(path)) {
    const marked = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
    const certain = opening && (marked ? "utf-8" : utf16Order(bytes));
    if (certain) return certain;
    if (!succeeds(() => strict.decode(bytes, { stream: true }))) return "windows-1252";
    opening = false;
  }
  return succeeds(() => strict.decode()) ? "utf-8" : "windows-1252";
}

function succeeds(decode: () => string): boolean {
  try {
    decode();
    return true;
  } catch {
    return false;
  }
}
