// What an encrypted store says about itself, in a cursor. It holds no key.

import { StoreError } from "../../../core/data/errors.ts";

export const KEYRING = "encryption";

export interface KeyringRecord {
  /** The ids of the keys that any of its content may be under. */
  readonly keyIds: readonly string[];
  /** The secret that keys digests, encrypted. It outlasts every key, as a digest cannot be made again. */
  readonly secret: string;
  readonly secretId: string;
  /** Set while it may hold content from before it was encrypted. */
  readonly plain?: true;
}

export function isRecordText(value: string): boolean {
  return value.startsWith('{"keyIds":');
}

export function recordText({ keyIds, ...rest }: KeyringRecord): string {
  return JSON.stringify({ keyIds: [...new Set(keyIds)], ...rest });
}

/** The record of an encrypted store, once another has been copied into it. That one may have none. */
export function mergedRecord(from: string | undefined, to: string): string {
  const target: KeyringRecord = JSON.parse(to);
  const source: KeyringRecord = from ? JSON.parse(from) : { ...target, plain: true };
  if (source.secretId !== target.secretId) {
    throw new StoreError(
      "The file and the database were first encrypted with different keys, so the database would not know the " +
        "file's once keys. Copy the file into a new database. Nothing was changed.",
    );
  }
  return recordText({
    ...target,
    keyIds: [...target.keyIds, ...source.keyIds],
    plain: target.plain ?? source.plain,
  });
}
