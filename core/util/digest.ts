import process from "node:process";
import { type Json, sortedJson } from "./json.ts";

/**
 * A 53-bit fingerprint of a text, in base 36. It detects change and is no defence against forgery: it runs on
 * every message, where a cryptographic hash would be slow.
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

/** `node:crypto` is loaded on first use, as it adds 9 ms to a start and most runs never need it. */
export function sha256(text: string, encoding: "hex" | "base64url"): string {
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(text).digest(encoding);
}

/** A name that gives away nothing of what it stands for, and that nobody can make collide with another. */
export function secureDigest(value: Json): string {
  return sha256(sortedJson(value), "base64url");
}
