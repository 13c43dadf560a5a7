import { createInflateRaw } from "node:zlib";

/**
 * How many bytes some deflated data holds, counted to just past `limit`. A small file can unpack to gigabytes, and
 * the libraries would keep them all.
 */
export async function unpackedSize(deflated: Uint8Array, limit: number): Promise<number> {
  let size = 0;
  try {
    for await (const chunk of createInflateRaw().end(deflated)) {
      size += chunk.length;
      if (size > limit) break;
    }
  } catch {
    // Damage is for the library to report, or to read past.
  }
  return size;
}
