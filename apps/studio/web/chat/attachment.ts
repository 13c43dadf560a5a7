import type { Part } from "../../../../mod.ts";
import type { Wire } from "../wire.ts";

/** In base64, this fits the 10 MiB that the server takes in one request. */
const MOST_BYTES = 7 * 2 ** 20;
const MEDIA = /^(image\/(png|jpeg|gif|webp)|application\/pdf)$/;

export async function readAttachments(files: readonly File[]): Promise<Wire<Part>[]> {
  if (files.reduce((sum, { size }) => sum + size, 0) > MOST_BYTES) {
    throw new Error(`The attachments must be under ${MOST_BYTES / 2 ** 20} MiB together.`);
  }
  return await Promise.all(files.map(readPart));
}

async function readPart(file: File): Promise<Wire<Part>> {
  const { name, type } = file;
  if (MEDIA.test(type)) {
    const bytes = new Uint8Array(await file.arrayBuffer());
    const data = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    return { type: type === "application/pdf" ? "pdf" : "image", media_type: type, data, name };
  }
  const text = await file.text();
  if (text.includes("\0")) throw new Error(`${name} is not a PNG, JPEG, GIF or WebP image, a PDF or text.`);
  return { type: "text", text: `${name}:\n\n${text}` };
}
