import type { SessionKey } from "../../../core/contracts/store.ts";
import { StoreError } from "../../../core/data/errors.ts";
import { sha256 } from "../../../core/util/digest.ts";

/** Escapes as JSON does, since a text column cannot hold NUL or half a surrogate pair. */
export function toColumn(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

export function fromColumn(column: string): string {
  return column.includes("\\") ? JSON.parse(`"${column}"`) : column;
}

/** Names some texts by a key of one size, whatever their length and characters. */
export function keyOf(...texts: (string | null)[]): string {
  return sha256(JSON.stringify(texts), "hex").slice(0, 32);
}

/** Names a user's session or memories. The keys of one user id in all tenants start alike. */
export function ownKey({ userId, tenant }: Pick<SessionKey, "userId" | "tenant">, name: string): string {
  return keyOf(userId, name) + (tenant ? keyOf(tenant) : "");
}

/** What a column `whose` holds, by which an erasure finds rows that have no user or tenant in plain. */
export function whoseKey(user: Pick<SessionKey, "userId" | "tenant">): string {
  return ownKey(user, "");
}

/** A count of rows as a `LIMIT` takes it. */
export function toLimit(limit: number): number {
  return Math.max(0, Math.min(Math.floor(limit), Number.MAX_SAFE_INTEGER));
}

/** Reads a column that holds a JSON object or array. */
export function parse<T extends object>(json: string, subject: string): T {
  try {
    const value = JSON.parse(json);
    if (typeof value === "object" && value !== null) return value;
  } catch {
    // The parser's message would quote the conversation.
  }
  throw damaged(subject);
}

export class Damaged extends StoreError {}

export function damaged(subject: string): StoreError {
  return new Damaged(
    `The stored ${subject} is damaged. Restore the store from a backup, or delete that record.`,
  );
}
