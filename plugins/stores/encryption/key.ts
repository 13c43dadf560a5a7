// All of the cryptography: AES-256-GCM with a random nonce, and HKDF to keep a key's uses apart.

import { Buffer } from "node:buffer";
import {
  createCipheriv,
  createDecipheriv,
  createSecretKey,
  hkdfSync,
  type KeyObject,
  randomBytes,
} from "node:crypto";
import { ConfigurationError } from "../../../core/data/errors.ts";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** The key's id, and then the nonce, the ciphertext and the tag in base64. */
const SEALED = /^aes:([0-9a-f]{8}):/;

/** The id of the key that a text is encrypted with, if it looks encrypted. */
export function keyIdIn(text: string): string | undefined {
  return SEALED.exec(text)?.[1];
}

export class Key {
  /** Tells it from other keys, and gives nothing of it away. */
  readonly id: string;
  readonly #bytes: Buffer;
  readonly #key: KeyObject;
  readonly #prefix: string;

  /** `place` counts it among the keys, for an error that cannot quote it. */
  constructor(base64: string, place: number) {
    if (typeof base64 !== "string" || !/^[\w+/-]{43}=?$/.test(base64)) {
      throw new ConfigurationError(
        `Encryption key ${place} is not 32 bytes in base64. Make one with: openssl rand -base64 32`,
      );
    }
    this.#bytes = Buffer.from(base64, "base64");
    this.id = this.derive("id").toString("hex", 0, 4);
    this.#key = createSecretKey(this.derive("content"));
    this.#prefix = `aes:${this.id}:`;
  }

  derive(use: string): Buffer {
    return Buffer.from(hkdfSync("sha256", this.#bytes, "", `troupe ${use}`, 32));
  }

  /** Takes well-formed text, as JSON is. */
  seal(text: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#key, nonce);
    const parts = [nonce, cipher.update(text, "utf8"), cipher.final(), cipher.getAuthTag()];
    return this.#prefix + Buffer.concat(parts).toString("base64");
  }

  /** It throws where the text has been changed. */
  open(sealed: string): string {
    const bytes = Buffer.from(sealed.slice(this.#prefix.length), "base64");
    const decipher = createDecipheriv(CIPHER, this.#key, bytes.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()])
      .toString();
  }
}
