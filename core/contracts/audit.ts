// What a store keeps of who did what.

/** `edited` is an approval with other arguments, `settled` any answer to a doubt, and `answered` an approver's answer. */
export type AuditAction =
  | "approved"
  | "denied"
  | "edited"
  | "settled"
  | "answered"
  | "forked"
  | "undid"
  | "exported"
  | "erased";

/** One thing that someone did. It holds nothing that was said, and outlives its run. */
export interface AuditEntry {
  /** Unique in the store. */
  readonly id: string;
  /** In ISO 8601. */
  readonly time: string;
  /** What was done. */
  readonly action: AuditAction;
  /** Who did it, where they were named. */
  readonly by: string | null;
  /** The run that it was done to. An erasure has none. */
  readonly runId: string | null;
  /** The tool or step whose wait was answered. */
  readonly tool: string | null;
  /** The run's agent or workflow. */
  readonly name: string | null;
  /** The run's user, or the one who was erased. */
  readonly userId: string | null;
  /** The run's labels. */
  readonly labels: Readonly<Record<string, string>>;
}

/** Which entries to list, the last added first. */
export interface AuditQuery {
  /** Only those of this action. */
  readonly action?: AuditAction;
  /** Only those about this run. */
  readonly runId?: string;
  /** Only those about this agent or workflow. */
  readonly name?: string;
  /** Only those whose `userId` is one of these. */
  readonly userIds?: readonly string[];
  /** Only those whose `by` is one of these. */
  readonly by?: readonly string[];
  /** Only those that have all of these labels. */
  readonly labels?: Readonly<Record<string, string>>;
  /** Only those at or after this ISO time. */
  readonly since?: string;
  /** Only those before this ISO time. */
  readonly until?: string;
  /** Only those listed after the entry with this id, which gives the next page. */
  readonly after?: string;
  /** Default: 50. */
  readonly limit?: number;
}

/** The audit of a store. Nothing removes an entry. */
export interface AuditLog {
  /** Adds an entry that goes with no other write, unless one has its id. */
  add(entry: AuditEntry): Promise<void>;
  /** Lists entries. */
  list(query?: AuditQuery): Promise<AuditEntry[]>;
}
