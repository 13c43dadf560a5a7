/**
 * A 53-bit fingerprint of a text, in base 36. It detects change and is no defence against forgery: it runs on
 * every message, where a cryptographic hash would be asynchronous or slow to load.
 */
export function digest(text: string): string {
  let high = 0x811c9dc5;
  let low = 0x2545f491;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    high = Math.imul(high ^ unit, 0x01000193);
    high ^= high >>> 15;
    low = Math.imul(low ^ unit, 0x5bd1e995);
    low ^= low >>> 13;
  }
  return ((high >>> 11) * 2 ** 32 + (low >>> 0)).toString(36);
}
