// deno-lint-ignore-file require-await -- `async` turns a refusal into a rejection, as in any other store.
import type {
  Recoding,
  Release,
  SessionKey,
  SessionPage,
  SessionQuery,
  SessionRecord,
  SessionStore,
  Whose,
} from "../../core/contracts/store.ts";
import type { Message } from "../../core/data/message.ts";
import { covers, DEFAULT_PAGE, parseTime, placeOf } from "./rules.ts";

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
export class MemorySessions implements SessionStore {
  readonly #sessions = new Map<string, Session>();
  readonly #requireIdle: (session: string) => void;
  #saves = 0;

  /** `requireIdle` throws where a session has an active run. */
  constructor(requireIdle: (session: string) => void) {
    this.#requireIdle = requireIdle;
  }

  save(runId: string, { record, added, replaces }: NonNullable<Release["session"]>): void {
    const parts = this.#sessions.get(sessionKeyOf(record))?.parts ?? new Map();
    const runIds = [...parts.keys()];
    if (parts.has(replaces)) { for (const id of runIds.slice(runIds.indexOf(replaces))) parts.delete(id); }
    const place = placeOf(record.updatedAt, String(++this.#saves));
    this.#sessions.set(sessionKeyOf(record), { record, parts: parts.set(runId, added), place });
  }

  async get(key: SessionKey): Promise<SessionRecord | undefined> {
    return this.#sessions.get(sessionKeyOf(key))?.record;
  }

  async transcript(key: SessionKey): Promise<Message[]> {
    return [...this.#sessions.get(sessionKeyOf(key))?.parts.values() ?? []].flat();
  }

  async delete(key: SessionKey): Promise<boolean> {
    this.#requireIdle(sessionKeyOf(key));
    return this.#sessions.delete(sessionKeyOf(key));
  }

  erase(whose: Whose): number {
    const count = this.#sessions.size;
    for (const [key, { record }] of this.#sessions) {
      if (covers(whose, record.userId, record.tenant)) this.#sessions.delete(key);
    }
    return count - this.#sessions.size;
  }

  rewrite(recoding: Recoding): void {
    for (const [key, session] of this.#sessions) {
      for (const [runId, part] of session.parts) session.parts.set(runId, part.map(recoding.message));
      this.#sessions.set(key, { ...session, record: recoding.session(session.record) });
    }
  }

  async onlyTenant(userId: string | null): Promise<string | null> {
    const own = [...this.#sessions.values()].filter(({ record }) => record.userId === userId);
    const tenants = new Set(own.flatMap(({ record }) => record.tenant ?? []));
    return tenants.size === 1 ? [...tenants][0] : null;
  }

  async list(
    { userId, tenant, until, after, limit = DEFAULT_PAGE }: SessionQuery = {},
  ): Promise<SessionPage> {
    const found = [...this.#sessions.values()]
      .filter(({ record }) => userId === undefined || record.userId === userId)
      .filter(({ record }) => tenant === undefined || record.tenant === tenant)
      .filter(({ record }) => until === undefined || Date.parse(record.updatedAt) < parseTime(until))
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
