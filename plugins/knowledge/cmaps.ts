import { Buffer } from "node:buffer";
import { inflateRawSync } from "node:zlib";

/**
 * Gives PDF.js the character maps that the PDF standard predefines. Without them, it leaves out the text of many
 * Chinese, Japanese and Korean fonts. They are Adobe's, and `scripts/pack_cmaps.ts` packs them with their licence.
 */
export class CMapFiles {
  async fetch({ filename }: { readonly filename: string }): Promise<Uint8Array> {
    const { default: { files } } = await import("./cmaps.json", { with: { type: "json" } });
    // It also asks for fonts, which reading text does not need.
    if (!Object.hasOwn(files, filename)) throw new Error(`There is no character map ${filename}.`);
    return new Uint8Array(inflateRawSync(Buffer.from(files[filename as keyof typeof files], "base64")));
  }
}
