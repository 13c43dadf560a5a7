/**
 * The text of a file as people save it: UTF-8 or UTF-16, with or without a byte-order mark, or else
 * Windows-1252. Every line of the result ends in `\n`.
 */
export function decodeText(bytes: Uint8Array): string {
  return decode(bytes).replace(/^\uFEFF+/, "").replace(/\r\r?\n|\r/g, "\n");
}

function decode(bytes: Uint8Array): string {
  const wide = utf16Order(bytes);
  if (wide) return new TextDecoder(wide).decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    const marked = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
    // Streaming avoids a fast path in Node 22 that reads Windows-1252 as Latin-1.
    return new TextDecoder(marked ? "utf-8" : "windows-1252").decode(bytes, { stream: true });
  }
}

/** Without a mark, UTF-16 shows in the zero half of its ASCII characters. No other text holds zeros. */
export function utf16Order(bytes: Uint8Array): "utf-16le" | "utf-16be" | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  const pairs = Math.min(bytes.length >> 1, 512);
  let low = 0;
  let high = 0;
  for (let pair = 0; pair < pairs; pair++) {
    if (bytes[2 * pair] === 0) low++;
    if (bytes[2 * pair + 1] === 0) high++;
  }
  if (Math.abs(high - low) * 8 <= pairs) return undefined;
  return high > low ? "utf-16le" : "utf-16be";
}
