import { Buffer } from "node:buffer";
import { basename } from "node:path";
import { decodeText } from "../util/text.ts";
import { ConfigurationError, messageOf } from "../data/errors.ts";
import type { Part } from "../data/message.ts";

const MOST_BYTES = 32 * 2 ** 20;

/** Media types, by how a file starts when read as Latin-1. */
const SIGNATURES: Readonly<Record<string, RegExp>> = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
  "application/pdf": /^%PDF-/,
};

/** Reads an image, a PDF or a text file as a part of a message. Its content decides which, and not its name. */
export async function readAttachment(file: string | File): Promise<Part> {
  const isPath = typeof file === "string";
  try {
    return isPath
      ? await toPart(basename(file), await bytesAt(file))
      : await toPart(file.name, Buffer.from(await file.arrayBuffer()));
  } catch (cause) {
    const why = (cause as { code?: string }).code === "ENOENT" ? "there is no such file" : messageOf(cause);
    throw new ConfigurationError(`Cannot attach ${isPath ? file : file.name}: ${why}.`, { cause });
  }
}

async function bytesAt(path: string): Promise<Buffer> {
  // Deno takes long to load this, and most programs attach nothing.
  const { readFile, stat } = await import("node:fs/promises");
  const found = await stat(path);
  if (!found.isFile()) throw new Error("it is not a file");
  if (found.size > MOST_BYTES) throw new Error(`it is over ${MOST_BYTES / 2 ** 20} MiB`);
  return await readFile(path);
}

async function toPart(name: string, bytes: Buffer): Promise<Part> {
  const opening = bytes.toString("latin1", 0, 12);
  const mediaType = Object.keys(SIGNATURES).find((type) => SIGNATURES[type].test(opening));
  if (mediaType) {
    const type = mediaType.startsWith("image/") ? "image" : "pdf";
    return { type, mediaType, data: bytes.toString("base64"), name };
  }
  const text = await decodeText(bytes);
  if (text.includes("\0")) throw new Error("it is not a PNG, JPEG, GIF or WebP image, a PDF or text");
  return { type: "text", text: `${name}:\n\n${text}` };
}
