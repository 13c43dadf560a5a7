import type { Buffer } from "node:buffer";
import { createInflateRaw } from "node:zlib";

/**
 * Unpacks deflated data piece by piece, so that it can be measured first. A small file can unpack to gigabytes, and
 * the libraries would keep them all.
 */
export async function* unpacked(deflated: Uint8Array): AsyncGenerator<Buffer> {
  try {
    yield* createInflateRaw().end(deflated);
  } catch {
    // Damage is for the library to report, or to read past.
  }
}
