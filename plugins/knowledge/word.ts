import type { Buffer } from "node:buffer";
import process from "node:process";
import mammoth from "mammoth";
// @ts-ignore: the file has no types
import mammothPromises from "mammoth/lib/promises.js";
import { unpackedSize } from "./unpacked_size.ts";

// mammoth 1.13 wraps each result in a class that it builds with `__proto__`, which Deno lacks, so every call throws.
if ("deno" in process.versions) {
  mammothPromises.toExternalPromise = (promise: Promise<unknown>): Promise<unknown> => promise;
}

/** The library parses all of a document's XML at once, into a tree that is many times its size. */
const MOST_XML = 10_000_000;
const ENTRY = "PK\x03\x04";
/** The offsets in the header of a ZIP entry. */
const HEADER = { method: 8, nameLength: 26, extraLength: 28, name: 30 };
const DEFLATED = 8;

/** A .docx file as HTML, with its headings, lists and tables, and without its images. */
export async function wordToHtml(buffer: Buffer): Promise<string> {
  let left = MOST_XML;
  for (const part of xmlPartsOf(buffer)) {
    left -= await unpackedSize(part, left);
    if (left < 0) throw new Error(`its text and formatting unpack to over ${MOST_XML} bytes. Split it up`);
  }
  const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: "" }));
  try {
    const { value } = await mammoth.convertToHtml({ buffer }, { convertImage });
    // Word puts a paragraph in every cell, which would spread a row over many lines.
    return value.replace(/(<t[dh][^>]*>)<p>|<\/p>(?=<\/t[dh]>)/g, "$1");
  } catch (cause) {
    throw new Error("it is damaged, needs a password, or is not a .docx file", { cause });
  }
}

/** Where each deflated XML file starts in the archive. Deflate marks its own end. */
function* xmlPartsOf(zip: Buffer): Generator<Buffer> {
  for (
    let at = zip.indexOf(ENTRY);
    at >= 0 && at + HEADER.name < zip.length;
    at = zip.indexOf(ENTRY, at + 1)
  ) {
    const nameEnd = at + HEADER.name + zip.readUInt16LE(at + HEADER.nameLength);
    const isXml = /\.(xml|rels)$/i.test(zip.toString("latin1", at + HEADER.name, nameEnd));
    if (isXml && zip.readUInt16LE(at + HEADER.method) === DEFLATED) {
      yield zip.subarray(nameEnd + zip.readUInt16LE(at + HEADER.extraLength));
    }
  }
}
