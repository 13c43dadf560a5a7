import { readFile, stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { decodeText } from "../../../core/config/text.ts";
import { messageOf } from "../../../core/errors.ts";
import type { Content, Part } from "../../../core/message.ts";
import type { Item } from "./row.ts";

const MOST_BYTES = 32 * 2 ** 20;

/** Media types, by how a file starts when read as Latin-1. */
const SIGNATURES: Readonly<Record<string, RegExp>> = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
  "application/pdf": /^%PDF-/,
};

/** An item's message with its files. */
export async function contentOf({ message, files }: Item, dir: string): Promise<Content> {
  if (!files.length) return message;
  const parts: Part[] = message ? [{ type: "text", text: message }] : [];
  for (const file of files) {
    const path = resolve(dir, file);
    parts.push(
      await readPart(path).catch((error) => {
        const why = error.code === "ENOENT" ? "there is no such file" : messageOf(error);
        throw new Error(`Cannot attach ${path}: ${why}.`);
      }),
    );
  }
  return parts;
}

async function readPart(path: string): Promise<Part> {
  const found = await stat(path);
  if (!found.isFile()) throw new Error("it is not a file");
  if (found.size > MOST_BYTES) throw new Error(`it is over ${MOST_BYTES / 2 ** 20} MiB`);
  const bytes = await readFile(path);
  const name = basename(path);
  const opening = bytes.toString("latin1", 0, 12);
  const mediaType = Object.keys(SIGNATURES).find((type) => SIGNATURES[type].test(opening));
  if (mediaType) {
    const type = mediaType.startsWith("image/") ? "image" : "pdf";
    return { type, mediaType, data: bytes.toString("base64"), name };
  }
  const text = decodeText(bytes);
  if (text.includes("\0")) throw new Error("it is not a PNG, JPEG, GIF or WebP image, a PDF or text");
  return { type: "text", text: `${name}:\n\n${text}` };
}
