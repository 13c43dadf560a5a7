import type { Message } from "../data/message.ts";
import type { RunResult, RunStatus } from "../data/result.ts";
import type { AuditEntry, AuditLog } from "./audit.ts";
import type { Command } from "./command.ts";
import type { Entry } from "./entry.ts";
import type { Erasure, Recoding, Removed } from "./protection.ts";
import type { MemoryBackend, SessionRecord, SessionStore } from "./sessions.ts";
import type {
  BudgetAccount,
  BudgetCharge,
  BudgetRefusal,
  UsageQuery,
  UsageRow,
  UsageTotal,
} from "./spending.ts";

export type * from "./audit.ts";
export type * from "./protection.ts";
export type * from "./sessions.ts";
export type * from "./spending.ts";
export type { Command, Entry };

/** A process's hold on a run. It lasts past its time until another process takes the run, or queues it. */
export interface Lease {
  /** The run. */
  readonly runId: string;
  /** A token that is new for each owner. */
  readonly owner: string;
}

/** What is fixed when a run is made. */
export interface NewRun {
  /** Unique in the store. */
  readonly id: string;
  /** The agent or workflow. */
  readonly name: string;
  /** The user. */
  readonly userId: string | null;
  /** The session, which belongs to that user. */
  readonly sessionId: string | null;
  /** In ISO 8601. */
  readonly createdAt: string;
  /** Pairs of text to find it by, such as its tenant. */
  readonly labels?: Readonly<Record<string, string>>;
  /** Workers take runs of a higher priority first. A whole number, at most a billion from 0. Default: 0. */
  readonly priority?: number;
  /** The start of its first message, for lists. */
  readonly message?: string;
  /** The run that it was forked from, and where. With `started`, that run started it as a child. */
  readonly parent?: { readonly runId: string; readonly seq: number; readonly started?: true };
  /** The run whose turn in the session it is to take the place of, with all the later turns. */
  readonly replaces?: string;
}

/** A run, without its journal. */
export interface RunRecord extends NewRun {
  /** `running` exactly while it has an owner, alive or not. */
  readonly status: RunStatus;
  /** Whether workers see it through: it has been queued at some time. */
  readonly background: boolean;
  /** When its status last changed, in ISO 8601. */
  readonly updatedAt: string;
  /** As its last owner left it. A new owner clears it. */
  readonly result: RunResult | null;
  /** Its owner, the end of the lease in epoch milliseconds, and whether the store's clock is past that. */
  readonly lease: { readonly owner: string; readonly expiresAt: number; readonly expired: boolean } | null;
  /** Its owners since one last released it. More than one means that an owner died. */
  readonly attempts: number;
  /** Rises with each release and each `to` of an update: whenever its status or its owner changes. */
  readonly version: number;
  /** How many commands it has. */
  readonly commands: number;
}

/** A change to a run that is made whole or not at all. */
export interface RunChange {
  /** The version that the run must still have. */
  readonly version: number;
  /** A command to add, which must survive a power cut. The store reads only its `id`. */
  readonly command?: Command;
  /** A second id for the run: `get` finds the run by it, and no other run can have it. It goes with the run. */
  readonly alias?: string;
  /** Goes into the audit. */
  readonly audit?: AuditEntry;
  /**
   * `pending` puts the run in the background and clears its lease. A lease makes it `running`, clears its
   * result and counts an attempt. Either is allowed from any status. `returned` comes from an owner that has
   * done nothing with the run, so it is allowed while the lease is live. It is `pending` with one attempt fewer.
   */
  readonly to?: "pending" | "returned" | { readonly owner: string; readonly ttlMs: number };
}

/** Which runs to list, newest first. */
export interface RunQuery {
  /** Only those with this status. */
  readonly status?: RunStatus;
  /** Only those of this agent or workflow. */
  readonly name?: string;
  /** Only those of this user, or with null those of no user. */
  readonly userId?: string | null;
  /** Only those of this tenant, or with null those of no tenant. */
  readonly tenant?: string | null;
  /** Only those that have all of these labels. */
  readonly labels?: Readonly<Record<string, string>>;
  /** Only those in the session with this id. It is that of the user and the tenant given here, or else of none. */
  readonly session?: string;
  /** Only those whose id starts so. It may have to read every run. */
  readonly idPrefix?: string;
  /** Only those that had an approval, a question or a call in doubt when a process last left them. */
  readonly needsPerson?: boolean;
  /** Only those made at or after this ISO time. */
  readonly since?: string;
  /** Only those made before this ISO time. */
  readonly until?: string;
  /** Only those that a worker should take: pending, or in the background with an expired lease. Oldest first. */
  readonly due?: boolean;
  /** Only those listed after the run with this id, which gives the next page. */
  readonly after?: string;
  /** Default: 50. */
  readonly limit?: number;
}

/** The unfinished runs that have one tenant, one status and one provider. */
export interface BacklogRow {
  /** Null for the runs of no tenant. */
  readonly tenant: string | null;
  /** Their status. */
  readonly status: "pending" | "running" | "waiting";
  /** Where they are waiting: the `provider` of their last release. Otherwise null. */
  readonly provider: string | null;
  /** How many they are. */
  readonly count: number;
  /** The longest that any of them has had this status, by the store's clock. */
  readonly oldestMs: number;
}

/** How an owner leaves a run. */
export interface Release {
  /** `pending` hands the run back to the workers. */
  readonly status: Exclude<RunStatus, "running">;
  /** The result so far. */
  readonly result: RunResult;
  /** The run has a wait that only a person can end. Where it has failed or was cancelled, that is a call in doubt. */
  readonly needsPerson?: boolean;
  /** The provider whose outage it waits out, for `Store.backlog`. */
  readonly provider?: string;
  /** How many commands the owner read. Where the run has more, the append writes nothing. */
  readonly commandsRead?: number;
  /** The session as the run leaves it. */
  readonly session?: {
    readonly record: SessionRecord;
    /** The run's own part of the transcript, which replaces any that it had. */
    readonly added: readonly Message[];
    /** A run whose part goes first, if it has one, with all the parts after that. */
    readonly replaces?: string;
  };
}

/** What goes with an append, in the same transaction. */
export interface AppendOptions {
  /** The entries must survive a power cut before the call resolves. */
  readonly sync?: boolean;
  /** Gives the run up. */
  readonly release?: Release;
  /** Timers to set on the run. A name that it has already is left as it is. */
  readonly timers?: readonly Pick<Timer, "name" | "at">[];
  /** Model calls to count, for `Store.usage`. */
  readonly usage?: readonly UsageRow[];
  /** Replaces holds of this lease by what the calls took, even past a limit. An id with no hold is ignored. */
  readonly settle?: readonly BudgetCharge[];
}

/** A time at which a worker should look at a run. It goes when its run is removed. */
export interface Timer {
  /** The run. */
  readonly runId: string;
  /** Unique among the run's timers. */
  readonly name: string;
  /** When it is due, in epoch milliseconds. */
  readonly at: number;
  /** How often it has been taken, this time included. */
  readonly attempts: number;
}

/** The timers of all runs. */
export interface Timers {
  /** The due timers, earliest first. Each is put off by `holdMs`, so that no other worker takes it meanwhile. */
  take(limit: number, holdMs: number): Promise<Timer[]>;
  /** Moves a timer to another time, or with null removes it. One that is gone stays gone. */
  set(timer: Pick<Timer, "runId" | "name">, at: number | null): Promise<void>;
}

/** Small values by name that all workers share, such as how far each schedule has come. */
export interface Cursors {
  /** The value, where there is one. */
  get(name: string): Promise<string | undefined>;
  /**
   * Replaces the value, and resolves to false where it is no longer `expected`.
   * A prune after `keepUntil`, in epoch milliseconds, removes it, and so does the erasure of the whole `tenant`.
   */
  swap(
    name: string,
    expected: string | undefined,
    value: string,
    keepUntil?: number,
    tenant?: string,
  ): Promise<boolean>;
}

/** The most background runs that may be at work at once, over all workers. */
export interface ConcurrencyLimit {
  /** Each user, agent or workflow, or value of a label, has that many. Runs that lack it count together. */
  readonly per: "user" | "name" | `labels.${string}`;
  /** How many. */
  readonly max: number;
}

/** A worker, as the queue knows it. */
export interface QueueWorker {
  /** The limits that it keeps to. */
  readonly limits: readonly ConcurrencyLimit[];
  /** It leaves once nothing is due, so it need not hear of other processes' runs at once. */
  readonly isBrief: boolean;
  /** Called when there may be runs to take, and now and then in any case. */
  wake(): void;
  /** Whether its process is at work on a run, whatever the lease says. */
  has(runId: string): boolean;
  /** Hears of a failure that is made good later. */
  onError(error: unknown): void;
}

/** A run that has been claimed for a worker. It comes with its records, where that spares a read. */
export interface TakenRun {
  /** As the claim left it. */
  readonly record: RunRecord;
  /** Its whole journal. */
  readonly entries?: readonly Entry[];
  /** All of its commands. */
  readonly commands?: readonly Command[];
}

/** One worker's way to the queue. */
export interface Taker {
  /**
   * Claims up to `count` due runs: the highest priority first, and within that each tenant, or user, in turn. One's
   * runs that have begun, and children, go before its new ones, and then the oldest. It passes over those that
   * a limit holds back. `more` says that it is worth asking again before the next `wake`.
   */
  take(count: number, lease: { owner: string; ttlMs: number }): Promise<{ runs: TakenRun[]; more: boolean }>;
  /** Stops all that `join` started. */
  leave(): Promise<void>;
}

/**
 * How the processes that share a store divide its runs, and hear of changes. `polling(store)`, from
 * `@troupe/agents/stores`, makes one for any store.
 */
export interface Coordinator {
  /** Lets a worker take runs. It does not fail where the store is away. */
  join(worker: QueueWorker): Promise<Taker>;
  /** Hints that a run has new entries or commands, until the returned function is called. Hints may be lost. */
  watch(listener: (runId: string) => void): () => void;
  /** The `owner` of a new lease, which no other has had. It may name this process, so that its death is seen early. */
  newOwner(): string;
  /**
   * Asks that a lease be renewed from elsewhere while this thread is blocked, for up to `maxBlockedMs`. It never
   * throws: where that cannot be done, it does nothing.
   */
  keep(lease: Lease, ttlMs: number, maxBlockedMs: number): void;
  /** Stops keeping a lease. */
  drop(lease: Lease): void;
}

/**
 * Where runs and all that outlives them are kept. Each method is atomic, and fails with a `StoreError`. Troupe
 * decides what may happen to a run. A store itself has three rules:
 *
 * - A run is written only by its owner, through `append`, or at a known version, through `update`.
 * - No two runs have one id or alias, and no two commands of a run have one id.
 * - A session has at most one run that is pending, running or waiting. A change that would make a second is a
 *   `conflict` that names the first.
 */
export interface Store {
  /** The file or the address, without a password. */
  readonly location: string;
  /** Adds a run: `running` under the lease, or else `pending`. An id that is taken is a `conflict`. */
  create(
    run: NewRun,
    entries: readonly Entry[],
    lease?: { owner: string; ttlMs: number },
    audit?: AuditEntry,
  ): Promise<void>;
  /** Finds a run by its id or an alias. */
  get(runId: string): Promise<RunRecord | undefined>;
  /** Lists runs. */
  list(query?: RunQuery): Promise<RunRecord[]>;
  /** Counts the runs that have not ended, in rows of any order. */
  backlog(): Promise<BacklogRow[]>;
  /**
   * A run's journal, from the entry after `afterSeq`. With `maxBytes` it may stop early, and does once the JSON is
   * about that long. It is empty only at the journal's end.
   */
  entries(runId: string, afterSeq?: number, maxBytes?: number): Promise<Entry[]>;
  /** A run's commands, oldest first, without the first `after`. */
  commands(runId: string, after: number): Promise<Command[]>;
  /**
   * Changes a run, and resolves to it. It is `repeated` where the run has a command with that id, or the alias is
   * taken. Otherwise it is `stale` where the version differs, or `to` is given while the lease is live. An
   * unknown run is `not_found`.
   */
  update(runId: string, change: RunChange): Promise<RunRecord | "stale" | "repeated">;
  /** Extends leases. Resolves to the count of commands by run id, for those that are still held. */
  renew(leases: readonly Lease[], ttlMs: number): Promise<Map<string, number>>;
  /**
   * A `conflict` unless the lease is held and the first entry follows the journal's last. Resolves to false,
   * having written nothing, where it would release a run that has unread commands.
   */
  append(lease: Lease, entries: readonly Entry[], options?: AppendOptions): Promise<boolean>;
  /** Removes a run and its journal. Resolves to false where it is missing. A live lease is a `conflict`. */
  delete(runId: string): Promise<boolean>;
  /**
   * Removes the completed, failed and cancelled runs last updated before an ISO time, and counts them. One whose
   * `parent` has `started` stays for as long as that parent does. With `keepDoubts`, those released as `needsPerson` stay.
   */
  prune(before: string, keepDoubts?: boolean): Promise<number>;
  /**
   * Removes their runs in any status, sessions, memories and budgets' accounts, and leaves none of that readable.
   * Their usage and audit entries keep only the label `tenant`. Usage then has no user, and the audit has
   * pseudonyms: for their `userId`, and for `by` in the tenant's entries (for a whole tenant, in all but its
   * erasures). It need not be atomic, as it is called again after a failure. Usage is then changed last.
   */
  erase(erasure: Erasure): Promise<Removed>;
  /** Replaces all content by its other form, and leaves none readable in the old. It is atomic for each record. */
  rewrite(recoding: Recoding): Promise<void>;
  /** Adds up what appends gave as `usage`, of removed runs too. Totals come in the order of their keys, null last. */
  usage(query: UsageQuery): Promise<UsageTotal[]>;
  /**
   * Holds the most that a call may take in all of the accounts, or else in none and resolves to why not. The
   * hold is charged whole unless an append under the same lease settles it. An id that is held already is not
   * held twice. A lease that is lost is a `conflict`.
   */
  reserve(
    lease: Lease,
    most: BudgetCharge,
    accounts: readonly BudgetAccount[],
  ): Promise<BudgetRefusal | undefined>;
  /** Who did what. */
  readonly audit: AuditLog;
  /** Conversations. */
  readonly sessions: SessionStore;
  /** Long-term memory. */
  readonly memories: MemoryBackend;
  /** The times at which waits end, and at which `onWaiting` is owed. */
  readonly timers: Timers;
  /** How far each schedule has come. */
  readonly cursors: Cursors;
  /** How workers and followers hear of changes. */
  readonly coordinator: Coordinator;
  /** Frees its connections. */
  close(): Promise<void>;
}
