import type { Buffer } from "node:buffer";
import { extractText, getDocumentProxy } from "unpdf";
import { messageOf } from "../../core/data/errors.ts";
import { CMapFiles } from "./cmaps.ts";
import { unpacked } from "./unpacked.ts";

const MOST_PAGES = 5_000;
const MOST_TEXT = 10_000_000;
const LARGEST_STREAM = 30_000_000;
/** Deflate packs no tighter than this, so a shorter stream needs no check. */
const BEST_RATIO = 1_032;
const ZLIB_HEADER = 2;

export interface PdfText {
  /** The text of each page, which is empty where it cannot be read. */
  readonly pages: readonly string[];
  readonly cut: boolean;
}

/** The part of PDF.js's annotations that is used. */
interface Annotation {
  readonly subtype: string;
  readonly hidden?: boolean;
  readonly password?: boolean;
  readonly fieldName?: string;
  readonly alternativeText?: string;
  readonly fieldValue?: string | readonly string[] | null;
  readonly options?: readonly { readonly exportValue: string; readonly displayValue: string }[];
  readonly contentsObj?: { readonly str: string };
}

export async function readPdf(bytes: Buffer): Promise<PdfText> {
  for (const stream of streamsOf(bytes)) {
    let size = 0;
    for await (const piece of unpacked(stream.subarray(ZLIB_HEADER))) {
      size += piece.length;
      if (size > LARGEST_STREAM) throw new Error(`a part of it unpacks to over ${LARGEST_STREAM} bytes`);
    }
  }
  const options = { verbosity: 0, cMapPacked: true, BinaryDataFactory: CMapFiles };
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch((cause) => {
    if (cause?.name === "PasswordException") throw new Error("it needs a password", { cause });
    throw new Error(`it is damaged, or is not a PDF (${messageOf(cause)})`, { cause });
  });
  try {
    const pages: string[] = [];
    let length = 0;
    while (pages.length < Math.min(pdf.numPages, MOST_PAGES) && length < MOST_TEXT) {
      const number = pages.length + 1;
      const { text: [content] } = await extractText(pdf, { pages: [number] }).catch(() => ({ text: [""] }));
      const annotations = await pdf.getPage(number).then((page) => page.getAnnotations()).catch(() => []);
      const text = [content, ...new Set(annotations.map(typedInto))].filter(Boolean).join("\n");
      pages.push(text);
      length += text.length;
    }
    return { pages, cut: pages.length < pdf.numPages };
  } finally {
    await pdf.loadingTask.destroy();
  }
}

/** What a person filled into a form or typed onto a page, which is no part of the page's content. */
function typedInto(annotation: Annotation): string | undefined {
  const { subtype, hidden, password, fieldName, alternativeText, fieldValue, options } = annotation;
  if (subtype === "FreeText") return annotation.contentsObj?.str;
  if (subtype !== "Widget" || hidden || password) return undefined;
  const shown = [fieldValue ?? []].flat()
    .map((value) => options?.find(({ exportValue }) => exportValue === value)?.displayValue ?? value).join(
      ", ",
    );
  return shown && `${alternativeText || fieldName}: ${shown}`;
}

/** The streams that could be too large. Images are left out, as reading text never unpacks them. */
function* streamsOf(bytes: Buffer): Generator<Buffer> {
  const source = bytes.toString("latin1");
  let from = 0;
  for (const match of source.matchAll(/>>\s*stream\r?\n/g)) {
    if (match.index < from) continue;
    const before = source.slice(from, match.index);
    const start = match.index + match[0].length;
    from = source.indexOf("endstream", start);
    if (from < 0) from = source.length;
    const isImage = /\/Subtype\s*\/Image/.test(before.slice(before.lastIndexOf(" obj") + 1));
    if (!isImage && (from - start) * BEST_RATIO > LARGEST_STREAM) yield bytes.subarray(start, from);
  }
}
