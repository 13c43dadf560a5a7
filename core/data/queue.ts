/** How many runs have not ended, by their status. */
export interface QueueDepth {
  /** Those that wait for a worker. */
  readonly pending: number;
  /** Those that a process has, in the foreground too. */
  readonly running: number;
  /** Those that wait for a person, a signal, a child, a time or a provider. */
  readonly waiting: number;
  /** The longest that any of the pending ones has waited for a worker, or 0. */
  readonly oldestPendingMs: number;
}

/** A worker that is alive. */
export interface WorkerInfo {
  /** New each time that it starts. */
  readonly id: string;
  /** Its machine's name. Null where Deno may not read that. */
  readonly host: string | null;
  /** Its process. */
  readonly pid: number;
  /** How many runs it takes at once. */
  readonly concurrency: number;
  /** In ISO 8601. */
  readonly startedAt: string;
}

/** The work on a store, and who is there to do it. */
export interface QueueStats extends QueueDepth {
  /** The live workers, oldest first. One that was killed is listed for up to 15 s more. */
  readonly workers: readonly WorkerInfo[];
  /** The tenants that have unfinished runs, with the most pending first. Null stands for no tenant. */
  readonly tenants: readonly (QueueDepth & { readonly tenant: string | null })[];
  /** The providers whose outages runs are waiting out. */
  readonly providers: readonly { readonly provider: string; readonly waiting: number }[];
}
