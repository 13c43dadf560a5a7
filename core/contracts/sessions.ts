// What a store keeps of conversations: sessions, and long-term memories.

import type { Marks } from "../data/marks.ts";
import type { Message } from "../data/message.ts";
import type { JsonObject } from "../util/json.ts";

/** Names a session. */
export interface SessionKey {
  /** The session's id. */
  readonly id: string;
  /** Whose it is. Runs with no user have sessions of their own. */
  readonly userId: string | null;
  /** The label `tenant` of its runs. One user id in two tenants is two people. */
  readonly tenant: string | null;
}

/** What the next run of a session starts from. */
export interface SessionRecord extends SessionKey {
  /** Stands for the turns before `messages`. */
  readonly summary: string | null;
  /** The turns that are not summarised. */
  readonly messages: readonly Message[];
  /** The run that left it so. */
  readonly lastRunId: string;
  /** In ISO 8601. */
  readonly updatedAt: string;
  /** The calls of its runs that may have acted. The store keeps them as JSON. */
  readonly doubts?: readonly JsonObject[];
  /** Where its text has come from, that of the summarised turns too. */
  readonly marks?: Marks;
  /** The ids of its runs that had stopped when their turns were replaced, and so must not go on. */
  readonly replaced?: readonly string[];
}

/** A session, without its messages. */
export type SessionSummary = Omit<SessionRecord, "summary" | "messages" | "doubts" | "marks" | "replaced">;

/** Which sessions to list. */
export interface SessionQuery {
  /** Only those of this user, or with null those of no user. */
  readonly userId?: string | null;
  /** Only those of this tenant, or with null those of no tenant. */
  readonly tenant?: string | null;
  /** Only those last updated before this ISO time. */
  readonly until?: string;
  /** The `next` of the page before. */
  readonly after?: string;
  /** Default: 50. */
  readonly limit?: number;
}

/** Some of the sessions, the last updated first. */
export interface SessionPage {
  /** The sessions. */
  readonly sessions: SessionSummary[];
  /** What gives the next page, or null on the last. */
  readonly next: string | null;
}

/** The sessions of a store. A run's release is what writes one. */
export interface SessionStore {
  /** Finds a session. */
  get(key: SessionKey): Promise<SessionRecord | undefined>;
  /** Every message of a session, run by run. It outlives the runs themselves. */
  transcript(key: SessionKey): Promise<Message[]>;
  /** Lists sessions. */
  list(query?: SessionQuery): Promise<SessionPage>;
  /** The tenant in which a user has sessions. It is null where there is none, or more than one. */
  onlyTenant(userId: string | null): Promise<string | null>;
  /** Resolves to false where it is missing. A pending, running or waiting run in it is a `conflict`. */
  delete(key: SessionKey): Promise<boolean>;
}

/** Whose memories. */
export interface MemoryScope {
  /** The agent's namespace. */
  readonly namespace: string;
  /** The run's user. Runs with none share a scope. */
  readonly userId: string | null;
  /** The run's label `tenant`. One user id in two tenants is two people. */
  readonly tenant: string | null;
}

/** Something that an agent remembers. */
export interface Memory {
  /** Unique in its scope. */
  readonly id: string;
  /** What it remembers. */
  readonly text: string;
  /** In ISO 8601. */
  readonly createdAt: string;
  /** The sources of the untrusted text in the conversation that made it. Without the list, they are unknown. */
  readonly untrusted?: readonly string[];
}

/** Long-term memory. No call ever touches another scope. */
export interface MemoryBackend {
  /** Keeps a memory, replacing one with the same id. */
  add(scope: MemoryScope, memory: Memory): Promise<void>;
  /** The memories that match any word of `query`, best first. The query is plain text, with no syntax. */
  search(scope: MemoryScope, query: string, limit: number): Promise<Memory[]>;
  /** Resolves to whether there was such a memory. */
  remove(scope: MemoryScope, id: string): Promise<boolean>;
  /** The newest memories, newest first. A team that has `embeddings` searches these by meaning. */
  list(scope: MemoryScope, limit: number): Promise<Memory[]>;
}
