// deno-lint-ignore-file require-await -- `async` turns a refusal into a rejection, as in any other store.
import type { AuditEntry, AuditLog, AuditQuery, Erasure } from "../../core/contracts/store.ts";
import { comparableTime, DEFAULT_PAGE, hasLabels, withPseudonyms } from "./rules.ts";

/** The audit of the store that lives in this process. */
export class MemoryAudit implements AuditLog {
  readonly #entries = new Map<string, AuditEntry>();

  async add(entry: AuditEntry): Promise<void> {
    this.keep(entry);
  }

  keep(entry: AuditEntry | undefined): void {
    if (entry && !this.#entries.has(entry.id)) this.#entries.set(entry.id, entry);
  }

  async list(query: AuditQuery = {}): Promise<AuditEntry[]> {
    const { action, runId, name, userIds, by, labels, after, limit = DEFAULT_PAGE } = query;
    const [since, until] = [query.since, query.until].map((time) => time && comparableTime(time));
    const all = [...this.#entries.values()];
    const end = after === undefined ? all.length : Math.max(0, all.findIndex(({ id }) => id === after));
    return all.slice(0, end).reverse().filter((entry) =>
      (action === undefined || entry.action === action) &&
      (runId === undefined || entry.runId === runId) &&
      (name === undefined || entry.name === name) &&
      (userIds === undefined || userIds.includes(entry.userId!)) &&
      (by === undefined || by.includes(entry.by!)) &&
      (since === undefined || entry.time >= since) &&
      (until === undefined || entry.time < until) &&
      hasLabels(entry.labels, labels)
    ).slice(0, Math.max(0, limit));
  }

  erase(erasure: Erasure): void {
    for (const [id, entry] of this.#entries) this.#entries.set(id, withPseudonyms(entry, erasure));
    this.keep(erasure.audit);
  }
}
