import type {
  Release,
  SessionKey,
  SessionPage,
  SessionQuery,
  SessionRecord,
} from "../../core/contracts/store.ts";
import type { Message } from "../../core/data/message.ts";
import { DEFAULT_PAGE, placeOf } from "./rules.ts";

interface Session {
  readonly record: SessionRecord;
  /** Each run's part of the transcript. */
  readonly parts: Map<string, readonly Message[]>;
  readonly place: string;
}

export function sessionKeyOf({ tenant, userId, id }: SessionKey): string {
  return JSON.stringify([tenant, userId, id]);
}

/** The sessions of the store that lives in this process. */
export class MemorySessions {
  readonly #sessions = new Map<string, Session>();
  #saves = 0;

  save(runId: string, { record, added }: NonNullable<Release["session"]>): void {
    const parts = this.#sessions.get(sessionKeyOf(record))?.parts ?? new Map();
    const place = placeOf(record.updatedAt, String(++this.#saves));
    this.#sessions.set(sessionKeyOf(record), { record, parts: parts.set(runId, added), place });
  }

  get(key: SessionKey): SessionRecord | undefined {
    return this.#sessions.get(sessionKeyOf(key))?.record;
  }

  transcript(key: SessionKey): Message[] {
    return [...this.#sessions.get(sessionKeyOf(key))?.parts.values() ?? []].flat();
  }

  delete(key: SessionKey): boolean {
    return this.#sessions.delete(sessionKeyOf(key));
  }

  onlyTenant(userId: string | null): string | null {
    const own = [...this.#sessions.values()].filter(({ record }) => record.userId === userId);
    const tenants = new Set(own.flatMap(({ record }) => record.tenant ?? []));
    return tenants.size === 1 ? [...tenants][0] : null;
  }

  list({ userId, tenant, after, limit = DEFAULT_PAGE }: SessionQuery): SessionPage {
    const found = [...this.#sessions.values()]
      .filter(({ record }) => userId === undefined || record.userId === userId)
      .filter(({ record }) => tenant === undefined || record.tenant === tenant)
      .filter(({ place }) => after === undefined || place < after)
      .sort((a, b) => a.place < b.place ? 1 : -1);
    const page = found.slice(0, Math.max(0, limit));
    return {
      sessions: page.map(({ record: { id, userId, tenant, lastRunId, updatedAt } }) => ({
        id,
        userId,
        tenant,
        lastRunId,
        updatedAt,
      })),
      next: found.length > page.length ? page.at(-1)?.place ?? null : null,
    };
  }
}
