import { extname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { readTextFile } from "../tools/files/text_file.ts";
import { decodeHtml } from "../tools/web/charset.ts";
import { parse } from "./parser.ts";
import { HEADING_MARK, type Passage, splitMarkdown, splitMarked, splitPage } from "./passages.ts";

/** What can be searched of a file. */
export interface Document {
  readonly passages: readonly Passage[];
  /** Set where a part is missing. */
  readonly warning?: string;
}

const MOST_TEXT = 10_000_000;

/** Throws, with the reason, for a file of which nothing can be searched. */
export async function readDocument(path: string): Promise<Document> {
  const kind = extname(path).toLowerCase();
  if (kind === ".pdf") return fromPdf(path);
  if (kind === ".docx") return fromHtml(path, { text: await parse("word", path), cut: false });
  if (kind === ".html" || kind === ".htm") {
    return fromHtml(path, await readTextFile(path, MOST_TEXT, decodeHtml));
  }
  const { text, cut } = await readTextFile(path, MOST_TEXT);
  // In a saved log, a colour code would join the word after it.
  return {
    passages: splitMarkdown(stripVTControlCharacters(text)),
    warning: cut ? tooLarge(path) : undefined,
  };
}

async function fromHtml(path: string, file: { text: string; cut: boolean }): Promise<Document> {
  const { htmlToText } = await import("../tools/web/html.ts");
  const { text, cut } = htmlToText(file.text, { headingMark: HEADING_MARK });
  const passages = splitMarked(stripVTControlCharacters(text));
  if (!passages.length) throw new Error("it holds no text");
  return { passages, warning: file.cut || cut ? tooLarge(path) : undefined };
}

async function fromPdf(path: string): Promise<Document> {
  const { pages, cut } = await parse("pdf", path);
  const passages = pages.flatMap((text, index) => splitPage(text, index + 1));
  if (!passages.length) {
    throw new Error("it holds no text that can be read. A scan needs text recognition first");
  }
  if (cut) return { passages, warning: tooLarge(path) };
  const blank = pages.filter((text) => !text.trim()).length;
  const warning =
    `${blank} of the ${pages.length} pages of ${path} cannot be searched, as no text could be read there.`;
  return { passages, warning: blank ? warning : undefined };
}

function tooLarge(path: string): string {
  return `Only the start of ${path} can be searched, as it is too large. Split it up.`;
}
