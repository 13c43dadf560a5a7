import { decode, encodingOf } from "./encoding.ts";

/** A regular expression keeps a list of all its matches, which for millions of lines would fill the heap. */
const PIECE = 2 ** 20;

/**
 * The text of a file as people save it, with no byte-order mark, and with every line ending in `\n`. It rejects
 * where the `encoding` is not given and cannot be told. Bytes that are `cut` from a longer text may end in half a character.
 */
export async function decodeText(
  bytes: Uint8Array,
  { cut = false, encoding }: { cut?: boolean; encoding?: string } = {},
): Promise<string> {
  encoding ??= await encodingOf(cut ? withoutSplitCharacter(bytes) : bytes);
  return withNewlines(decode(bytes, encoding, { cut }).replace(/^\uFEFF+/, ""));
}

/** Half a character at the end would hide that a text is UTF-8. */
function withoutSplitCharacter(bytes: Uint8Array): Uint8Array {
  const tail = bytes.subarray(-3);
  const lead = tail.findLastIndex((byte) => (byte & 0xc0) !== 0x80);
  return tail[lead] >= 0xc0 ? bytes.subarray(0, lead - tail.length) : bytes;
}

function withNewlines(text: string): string {
  if (!text.includes("\r")) return text;
  const pieces: string[] = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = start + PIECE;
    // A line's end may straddle the cut.
    end += /^\r{0,2}\n/.exec(text.slice(end, end + 3))?.[0].length ?? 0;
    pieces.push(text.slice(start, end).split(/\r\r?\n|\r/).join("\n"));
  }
  return pieces.join("");
}
