import { Buffer, isUtf8 } from "node:buffer";
import { utf16Order } from "../../../core/util/text.ts";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be" | "windows-1252";

/** The character of each byte. */
const WINDOWS_1252 = decode(Uint8Array.from({ length: 256 }, (_, byte) => byte), "windows-1252");

export function encodingOf(bytes: Uint8Array): Encoding {
  const marked = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  return utf16Order(bytes) ?? (marked || isUtf8(bytes) ? "utf-8" : "windows-1252");
}

/** Unlike `decodeText`, it keeps the byte-order mark and the line ends. */
export function decode(bytes: Uint8Array, encoding: Encoding): string {
  // Streaming avoids a fast path in Node 22 that reads Windows-1252 as Latin-1.
  return new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes, { stream: true });
}

export function encode(text: string, encoding: Encoding): Buffer {
  switch (encoding) {
    case "utf-8":
      return Buffer.from(text);
    case "utf-16le":
      return Buffer.from(text, "utf16le");
    case "utf-16be":
      return Buffer.from(text, "utf16le").swap16();
    case "windows-1252":
      return Buffer.from(Array.from(text, (character) => {
        const byte = WINDOWS_1252.indexOf(character);
        if (byte < 0) throw new Error(`it is saved as Windows-1252, which has no "${character}"`);
        return byte;
      }));
  }
}
