import type { Message } from "../data/message.ts";
import type { RunResult, RunStatus } from "../data/result.ts";
import type { JsonObject } from "../util/json.ts";
import type { Command, Command as Letter } from "./command.ts";
import type {
  BudgetAccount,
  BudgetCharge,
  BudgetRefusal,
  UsageQuery,
  UsageRow,
  UsageTotal,
} from "./spending.ts";

export type { BudgetAccount, BudgetCharge, BudgetRefusal, Command, Letter, UsageQuery, UsageRow, UsageTotal };

/** One line of a run's journal. A store keeps it as JSON, and gives it back equal. */
export interface Entry {
  /** Its place, counted from 1 without gaps. */
  readonly seq: number;
  /** In ISO 8601. */
  readonly time: string;
  /** An event's type, or one that starts with `effect.` and is no event. */
  readonly type: string;
  /** The step or effect that it is about. */
  readonly key: string;
  /** The fields of its type. */
  readonly data: object;
  /** Marks the outcome of an effect, and holds a hash of what was asked, which may be empty. */
  readonly hash?: string;
}

/** A process's hold on a run. It lasts past its time until another process claims the run. */
export interface Lease {
  /** The run. */
  readonly runId: string;
  /** A token that is new for each claim. */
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
  /** The start of its first message, for lists. */
  readonly message?: string;
  /** The run that it was forked from, and where. */
  readonly parent?: { readonly runId: string; readonly seq: number };
}

/** A run, without its journal. */
export interface RunRecord extends NewRun {
  /** `running` exactly while it has an owner, alive or not. */
  readonly status: RunStatus;
  /** Whether workers see it through: it has been queued at some time. */
  readonly background: boolean;
  /** When its status last changed, in ISO 8601. */
  readonly updatedAt: string;
  /** As its last owner left it. A claim clears it. */
  readonly result: RunResult | null;
  /** Its owner, the end of the lease in epoch milliseconds, and whether the store's clock is past that. */
  readonly lease: { readonly owner: string; readonly expiresAt: number; readonly expired: boolean } | null;
  /** Claims since an owner last released it. More than one means that an owner died. */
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
  /**
   * `pending` puts the run in the background and clears its lease. A lease makes it `running`, clears its
   * result and counts an attempt. Either is allowed from any status.
   */
  readonly to?: "pending" | { readonly owner: string; readonly ttlMs: number };
}

/** Which runs to list, newest first. */
export interface RunQuery {
  /** Only those with this status. */
  readonly status?: RunStatus;
  /** Only those of this agent or workflow. */
  readonly name?: string;
  /** Only those of this user, or with null those of no user. It needs `Store.filtersRuns`, as do the next three. */
  readonly userId?: string | null;
  /** Only those of this tenant, or with null those of no tenant. */
  readonly tenant?: string | null;
  /** Only those that have all of these labels. */
  readonly labels?: Readonly<Record<string, string>>;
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
}

/** A session, without its messages. */
export type SessionSummary = Omit<SessionRecord, "summary" | "messages" | "doubts">;

/** Which sessions to list. */
export interface SessionQuery {
  /** Only those of this user, or with null those of no user. */
  readonly userId?: string | null;
  /** Only those of this tenant, or with null those of no tenant. */
  readonly tenant?: string | null;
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

/** How an owner leaves a run. */
export interface Release {
  /** `pending` hands the run back to the workers. */
  readonly status: Exclude<RunStatus, "running">;
  /** The result so far. */
  readonly result: RunResult;
  /** How many letters the owner read. A background run with more becomes `pending` instead of `waiting`. */
  readonly lettersRead?: number;
  /** How many commands the owner read. Where the run has more, the append writes nothing. */
  readonly commandsRead?: number;
  /** The session as the run leaves it, and the run's own part of the transcript, which replaces any before. */
  readonly session?: { readonly record: SessionRecord; readonly added: readonly Message[] };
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
  /** Replaces the value, and resolves to false where it is no longer `expected`. */
  swap(name: string, expected: string | undefined, value: string): Promise<boolean>;
}

/** Renews leases from another thread while this one is blocked, which shows in that `renew` is not called. */
export interface LeaseKeeper {
  /**
   * Keeps a lease through any block of up to `maxBlockedMs`. It takes effect even if the thread blocks at once,
   * and never throws: where no thread can be had, it does nothing.
   */
  add(lease: Lease, ttlMs: number, maxBlockedMs: number): void;
  /** Stops keeping a lease. */
  remove(lease: Lease): void;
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
}

/** Long-term memory. No call ever touches another scope. */
export interface MemoryBackend {
  /** Keeps a memory, replacing one with the same id. */
  add(scope: MemoryScope, memory: Memory): Promise<void>;
  /** The memories that match any word of `query`, best first. The query is plain text, with no syntax. */
  search(scope: MemoryScope, query: string, limit: number): Promise<Memory[]>;
  /** Resolves to whether there was such a memory. */
  remove(scope: MemoryScope, id: string): Promise<boolean>;
  /** The newest memories, newest first. With it, a team that has `embeddings` finds memories by meaning too. */
  list?(scope: MemoryScope, limit: number): Promise<Memory[]>;
}

/** Delivers each run that becomes `pending` to one worker, and again if that worker dies. */
export interface RunQueue {
  /**
   * Calls `handle` for up to `concurrency` runs at once, and resolves once `signal` aborts and they have ended.
   * Where `handle` or the store fails, it tells `onError` and tries again.
   */
  work(
    handle: (runId: string) => Promise<void>,
    concurrency: number,
    signal: AbortSignal,
    onError?: (error: unknown) => void,
  ): Promise<void>;
}

/**
 * Where runs and sessions are kept. Each method is atomic, and fails with a `StoreError`. A session has at most
 * one run that is pending, running or waiting: a change that would make a second is a `conflict` naming the first.
 */
export interface Store {
  /** The file or the address, without a password. */
  readonly location: string;
  /** Adds a run: `running` under the lease, or else `pending`. An id that is taken is a `conflict`. */
  create(run: NewRun, entries: readonly Entry[], lease?: { owner: string; ttlMs: number }): Promise<void>;
  /** Finds a run by its id or an alias. */
  get(runId: string): Promise<RunRecord | undefined>;
  /** Lists runs. */
  list(query?: RunQuery): Promise<RunRecord[]>;
  /** A run's journal, from the entry after `afterSeq`. */
  entries(runId: string, afterSeq?: number): Promise<Entry[]>;
  /**
   * Makes a run `running`, unless it is missing, under a lease that has not expired, or no longer has the
   * `expected` status. A completed run is claimed only where that is expected, which an undo does.
   */
  claim(lease: Lease, ttlMs: number, expected?: RunStatus): Promise<RunRecord | undefined>;
  /**
   * Changes a run, and resolves to it. It is `repeated` where the run has a command with that id, or the alias is
   * taken. Otherwise it is `stale` where the version differs, or `to` is given while the lease is live. An
   * unknown run is `not_found`.
   */
  update(runId: string, change: RunChange): Promise<RunRecord | "stale" | "repeated">;
  /** A run's commands, oldest first, without the first `after`. */
  commands(runId: string, after: number): Promise<Command[]>;
  /** Extends leases. Resolves to the count of letters by run id, for those that are still held. */
  renew(leases: readonly Lease[], ttlMs: number): Promise<Map<string, number>>;
  /**
   * A `conflict` unless the lease is held and the first entry follows the journal's last. Resolves to false,
   * having written nothing, where it would release a run that has unread commands.
   */
  append(lease: Lease, entries: readonly Entry[], options?: AppendOptions): Promise<boolean>;
  /**
   * Leaves a letter, and resolves to false where its id is taken. With `background`, the run is in the
   * background from then on, and becomes `pending` if it was `waiting`.
   */
  post(runId: string, letter: Letter, background?: boolean): Promise<boolean>;
  /** Every letter that a run was sent, oldest first. */
  letters(runId: string): Promise<Letter[]>;
  /** Puts a run in the background, and makes it `pending` unless it is running or completed. */
  enqueue(runId: string): Promise<void>;
  /** Removes a run and its journal. Resolves to false where it is missing. A live lease is a `conflict`. */
  delete(runId: string): Promise<boolean>;
  /** Removes the completed, failed and cancelled runs last updated before an ISO time, and counts them. */
  prune(before: string): Promise<number>;
  /** Finds a session. */
  session(key: SessionKey): Promise<SessionRecord | undefined>;
  /** Every message of a session, run by run. It outlives the runs themselves. */
  transcript(key: SessionKey): Promise<Message[]>;
  /** Resolves to false where it is missing. A pending, running or waiting run in it is a `conflict`. */
  deleteSession(key: SessionKey): Promise<boolean>;
  /** The tenant in which a user has sessions. It is null where there is none, or more than one. */
  onlyTenant(userId: string | null): Promise<string | null>;
  /** Long-term memory. */
  readonly memories: MemoryBackend;
  /** As `entries`, but it may stop early to keep the page small. It is empty only at the journal's end. */
  page?(runId: string, afterSeq: number): Promise<Entry[]>;
  /** As `letters`, without the first `count`. */
  lettersAfter?(runId: string, count: number): Promise<Letter[]>;
  /** Needed for waits that end at a time, and for `onWaiting`. */
  readonly timers?: Timers;
  /** Needed for schedules. */
  readonly cursors?: Cursors;
  /** Says that a run's `labels`, `message` and `parent` are kept, and that `list` applies every filter. */
  readonly filtersRuns?: true;
  /** Lists sessions. */
  listSessions?(query?: SessionQuery): Promise<SessionPage>;
  /** Adds up what appends gave as `usage`, of removed runs too. Totals come in the order of their keys, null last. */
  usage?(query: UsageQuery): Promise<UsageTotal[]>;
  /**
   * Holds the most that a call may take in all of the accounts, or else in none and resolves to why not. The
   * hold is charged whole unless an append under the same lease settles it. An id that is held already is not
   * held twice. A lease that is lost is a `conflict`.
   */
  reserve?(
    lease: Lease,
    most: BudgetCharge,
    accounts: readonly BudgetAccount[],
  ): Promise<BudgetRefusal | undefined>;
  /** Without it, a process loses its runs when its thread is blocked for longer than a lease. */
  readonly leaseKeeper?: LeaseKeeper;
  /** Without a queue, workers poll for the runs that are due. */
  readonly queue?: RunQueue;
  /** Hints that a run has new entries or letters, until the returned function is called. Hints may be lost. */
  watch?(listener: (runId: string) => void): () => void;
  /** Frees its connections. */
  close(): Promise<void>;
}
