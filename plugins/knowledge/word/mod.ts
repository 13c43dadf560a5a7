import type { Buffer } from "node:buffer";
import process from "node:process";
import mammoth from "mammoth";
// @ts-ignore: the file has no types
import mammothPromises from "mammoth/lib/promises.js";
import { unpacked } from "../unpacked.ts";
import { spelledOut } from "./spell_out.ts";

// mammoth 1.13 wraps each result in a class that it builds with `__proto__`, which Deno lacks, so every call throws.
// This reaches into its files, so package.json pins its version.
if ("deno" in process.versions) {
  mammothPromises.toExternalPromise = (promise: Promise<unknown>): Promise<unknown> => promise;
}

/** The library parses all of a document's XML at once, into a tree that is many times its size. */
const MOST_XML = 10_000_000;
const MOST_TAGS = 500_000;
const ENTRY = "PK\x03\x04";
/** The offsets in the header of a ZIP entry. */
const HEADER = { method: 8, size: 18, nameLength: 26, extraLength: 28, name: 30 };
const DEFLATED = 8;

/** A .docx file as HTML, with its headings, lists and tables, and without its images. */
export async function wordToHtml(buffer: Buffer): Promise<string> {
  let [size, tags] = [0, 0];
  for await (const piece of xmlOf(buffer)) {
    size += piece.length;
    if (size > MOST_XML) {
      throw new Error(`its text and formatting unpack to over ${MOST_XML} bytes. Split it up`);
    }
    for (let at = piece.indexOf("<"); at >= 0; at = piece.indexOf("<", at + 1)) tags++;
    if (tags > MOST_TAGS) throw new Error(`its text and formatting have over ${MOST_TAGS} tags. Split it up`);
  }
  const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: "" }));
  try {
    const { value } = await mammoth.convertToHtml({ buffer: await spelledOut(buffer) }, { convertImage });
    // Word puts a paragraph in every cell, which would spread a row over many lines.
    return value.replace(/(<t[dh][^>]*>)<p>|<\/p>(?=<\/t[dh]>)/g, "$1");
  } catch (cause) {
    throw new Error("it is damaged, needs a password, or is not a .docx file", { cause });
  }
}

/** The content of the archive's XML files, in pieces. Deflate marks its own end. */
async function* xmlOf(zip: Buffer): AsyncGenerator<Buffer> {
  for (
    let at = zip.indexOf(ENTRY);
    at >= 0 && at + HEADER.name < zip.length;
    at = zip.indexOf(ENTRY, at + 1)
  ) {
    const nameEnd = at + HEADER.name + zip.readUInt16LE(at + HEADER.nameLength);
    if (!/\.(xml|rels)$/i.test(zip.toString("latin1", at + HEADER.name, nameEnd))) continue;
    const data = zip.subarray(nameEnd + zip.readUInt16LE(at + HEADER.extraLength));
    if (zip.readUInt16LE(at + HEADER.method) === DEFLATED) yield* unpacked(data);
    else yield data.subarray(0, zip.readUInt32LE(at + HEADER.size));
  }
}
