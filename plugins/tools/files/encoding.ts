import { Buffer } from "node:buffer";

/** A text's bytes in the encoding that `encodingOf` found for its file. */
export function encode(text: string, encoding: string): Buffer {
  if (encoding === "utf-8") return Buffer.from(text);
  if (encoding === "utf-16le") return Buffer.from(text, "utf16le");
  if (encoding === "utf-16be") return Buffer.from(text, "utf16le").swap16();
  if (!/^(windows|koi8)-/.test(encoding)) {
    throw new Error(`it is saved as ${encoding}, which can only be read. Save it as UTF-8`);
  }
  const everyByte = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  const characters = new TextDecoder(encoding).decode(everyByte, { stream: true });
  return Buffer.from(Array.from(text, (character) => {
    const byte = characters.indexOf(character);
    if (byte < 0) throw new Error(`it is saved as ${encoding}, which has no "${character}"`);
    return byte;
  }));
}
