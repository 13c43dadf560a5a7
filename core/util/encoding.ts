import { Buffer, isUtf8 } from "node:buffer";

/** The encodings that people save text in: the detector's name for each, and `TextDecoder`'s. */
const LABELS: Readonly<Record<string, string>> = {
  "utf-8": "utf-8",
  "utf-16-le": "utf-16le",
  "utf-16-be": "utf-16be",
  "windows-1250": "windows-1250",
  "windows-1251": "windows-1251",
  "windows-1252": "windows-1252",
  "windows-1253": "windows-1253",
  "windows-1254": "windows-1254",
  "windows-1255": "windows-1255",
  "windows-1256": "windows-1256",
  "windows-1257": "windows-1257",
  "cp874": "windows-874",
  "cp932": "shift_jis",
  "cp949": "euc-kr",
  "euc-jp": "euc-jp",
  "gb18030": "gb18030",
  "big5": "big5",
  "koi8-r": "koi8-r",
};
const LATIN = ["utf-8", "windows-1250", "windows-1252", "windows-1254", "windows-1257"];
const MARKS = { "efbbbf": "utf-8", "fffe": "utf-16le", "feff": "utf-16be" };
const WESTERN = "windows-1252";
/** The detector's own threshold. A few accents in Western text never reach it. */
const SURE = 0.2;
/** So Windows-1252 also wins with this share of the best confidence. */
const TIE = 0.85;
/** The detector reads no further. */
export const SAMPLE_BYTES = 200_000;

/** Text that would come out garbled. Its message goes after a file's name. */
export class EncodingError extends Error {}

/** The `TextDecoder` label of a text. Binary data gets one that keeps its zeros, for the caller to refuse. */
export async function encodingOf(bytes: Uint8Array): Promise<string> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const [, marked] = Object.entries(MARKS).find(([mark]) => buffer.toString("hex", 0, 3).startsWith(mark)) ??
    [];
  const hasZeros = buffer.includes(0);
  if (marked || (!hasZeros && isUtf8(buffer))) return marked ?? "utf-8";

  const sample = hasZeros ? buffer : linesBeyondAscii(buffer);
  const { detectAll } = await import("jschardet");
  // A lone "à" is also a word of Russian, but only other scripts have three such bytes in a row.
  const isLatin = !hasZeros && !/[\x80-\xff]{3}/.test(sample.toString("latin1"));
  const guesses = detectAll(sample, { detectEncodings: isLatin ? LATIN : Object.keys(LABELS) })
    .map(({ encoding, confidence }) => ({ label: LABELS[encoding?.toLowerCase() ?? ""], confidence }));
  const [best] = guesses;
  if (best.label && best.confidence >= SURE) return best.label;
  if (hasZeros) return isUtf8(buffer) ? "utf-8" : WESTERN;
  const read = (label: string): string => new TextDecoder(label).decode(sample, { stream: true });
  const western = guesses.find(({ label }) => label === WESTERN)?.confidence ?? -1;
  if (western >= best.confidence * TIE || (best.label && read(best.label) === read(WESTERN))) return WESTERN;
  throw new EncodingError("it is not UTF-8, and its encoding cannot be told. Save it as UTF-8");
}

/** Keeps the byte-order mark and the line ends. Bytes that are `cut` from a longer text may end in half a character. */
export function decode(bytes: Uint8Array, encoding: string, { cut = false } = {}): string {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  try {
    // Streaming avoids a fast path in Node 22 that reads Windows-1252 as Latin-1.
    return decoder.decode(bytes, { stream: true }) + (cut ? "" : decoder.decode());
  } catch (cause) {
    throw new EncodingError(`some of its bytes are not valid ${encoding}. Save it as UTF-8`, { cause });
  }
}

/** The English of a file's keys and code would outvote the few lines that show its encoding. */
function linesBeyondAscii(buffer: Buffer): Buffer {
  let lines = "";
  for (const [line] of buffer.toString("latin1").matchAll(/^.*[\x80-\xff].*\r?\n?/gm)) {
    if ((lines += line).length > SAMPLE_BYTES) break;
  }
  return Buffer.from(lines, "latin1");
}
