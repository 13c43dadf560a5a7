// What a store does so that its content can be erased, and encrypted.

import type { Message } from "../data/message.ts";
import type { RunResult } from "../data/result.ts";
import type { AuditEntry } from "./audit.ts";
import type { Command } from "./command.ts";
import type { Entry } from "./entry.ts";
import type { SessionRecord } from "./sessions.ts";

/** A user, a tenant, or a user in a tenant. At least one of the two is named. */
export interface Whose {
  /** Without it, every user of the tenant, and its runs that have none. */
  readonly userId?: string;
  /** Null stands for no tenant. Without it, the user in whichever tenant. */
  readonly tenant?: string | null;
}

/** Whose data to remove, and what to leave in its place. */
export interface Erasure extends Whose {
  /** The namespaces of memories that the team knows of, for a store that cannot find a user's memories without. */
  readonly namespaces: readonly string[];
  /** Goes into the audit with the first removal. */
  readonly audit: AuditEntry;
  /** What stands for a user in the audit from now on. A pseudonym stands for itself. */
  pseudonym(userId: string): string;
}

/** How much a store has removed. */
export interface Removed {
  /** Runs, with forks and child runs. */
  readonly runs: number;
  /** Sessions. */
  readonly sessions: number;
  /** Memories. */
  readonly memories: number;
}

/** Gives another form for each kind of content that a store keeps. No id changes, nor an entry's `seq`. */
export interface Recoding {
  /** A run's `message`, or a memory's `text`. */
  text(text: string): string;
  /** An entry of a journal. */
  entry(entry: Entry): Entry;
  /** A run's command. */
  command(command: Command): Command;
  /** A run's result. */
  result(result: RunResult): RunResult;
  /** A session, with its messages. */
  session(record: SessionRecord): SessionRecord;
  /** A message of a transcript. */
  message(message: Message): Message;
  /** A cursor's value. */
  cursor(value: string): string;
}
