// deno-lint-ignore-file require-await -- `async` turns a refusal into a rejection, as in any other store.
import type {
  AppendOptions,
  AuditEntry,
  BacklogRow,
  BudgetAccount,
  BudgetCharge,
  BudgetRefusal,
  Command,
  Coordinator,
  Entry,
  Erasure,
  Lease,
  NewRun,
  Recoding,
  Release,
  Removed,
  RunChange,
  RunQuery,
  RunRecord,
  Store,
  UsageQuery,
  UsageTotal,
} from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { RunStatus } from "../../core/data/result.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import { Poller } from "../queue/poller.ts";
import { MemoryAudit } from "./memory_audit.ts";
import { MemoryMemories } from "./memory_memories.ts";
import { backlogOf, filterOf, isLive, recordOf, rewriteRun, type Run } from "./memory_run.ts";
import { MemorySessions, sessionKeyOf } from "./memory_sessions.ts";
import { MemoryBudgets, MemoryUsage } from "./memory_spending.ts";
import { MemoryCursors, MemoryTimers } from "./memory_timers.ts";
import * as rules from "./rules.ts";

/** What `memoryStore` takes. */
export interface MemoryStoreOptions {
  /** How many finished runs to keep, the latest first. Default: 1,000. */
  readonly keepRuns?: number;
}

/** A store that needs no set-up, and ends with this process. */
export function memoryStore({ keepRuns = 1000 }: MemoryStoreOptions = {}): Store {
  if (keepRuns >= 0) return new MemoryStore(keepRuns);
  throw new ConfigurationError(`keepRuns must be a number from 0 up, not ${keepRuns}.`);
}

class MemoryStore implements Store {
  readonly location = "memory";
  readonly audit = new MemoryAudit();
  readonly memories = new MemoryMemories();
  readonly timers = new MemoryTimers();
  readonly cursors: MemoryCursors = new MemoryCursors();
  readonly sessions: MemorySessions = new MemorySessions((session) => this.#requireIdle(session));
  readonly #poller = new Poller(this);
  readonly coordinator: Coordinator = {
    ...this.#poller.coordinator,
    watch: (listener) => {
      this.#listeners.add(listener);
      return () => void this.#listeners.delete(listener);
    },
  };
  readonly #runs = new Map<string, Run>();
  readonly #aliases = new Map<string, Run>();
  /** The pending and running ones, among which workers look. */
  readonly #underWay = new Set<Run>();
  /** In the order in which they finished. */
  readonly #finished = new Set<Run>();
  readonly #usage = new MemoryUsage();
  readonly #budgets = new MemoryBudgets(({ runId, owner }) => {
    const run = this.#runs.get(runId);
    return run?.lease?.owner === owner && isLive(run);
  });
  /** The active run of each session that has one. */
  readonly #holders = new Map<string | undefined, Run>();
  readonly #listeners = new Set<(runId: string) => void>();
  readonly #keepRuns: number;
  #created = 0;

  constructor(keepRuns: number) {
    this.#keepRuns = keepRuns;
  }

  async create(
    fixed: NewRun,
    entries: readonly Entry[],
    lease?: { owner: string; ttlMs: number },
    audit?: AuditEntry,
  ): Promise<void> {
    if (this.#named(fixed.id)) throw rules.idTaken(fixed.id);
    if (entries[0] && entries[0].seq !== 1) throw rules.outOfOrder(fixed.id, entries[0].seq);
    const run: Run = {
      no: ++this.#created,
      fixed,
      session: fixed.sessionId === null
        ? undefined
        : sessionKeyOf({ id: fixed.sessionId, userId: fixed.userId, tenant: tenantOf(fixed) }),
      entries: [...entries],
      commands: [],
      commandIds: new Set(),
      aliases: [],
      version: 0,
      status: "pending",
      background: false,
      updatedAt: 0,
      result: null,
      lease: lease ? { owner: lease.owner, expiresAt: Date.now() + lease.ttlMs } : null,
      attempts: lease ? 1 : 0,
    };
    this.#move(run, lease ? "running" : "pending");
    this.#runs.set(fixed.id, run);
    if (!lease) this.#poller.announce(recordOf(run));
    this.audit.keep(audit);
  }

  async get(runId: string): Promise<RunRecord | undefined> {
    const run = this.#named(runId);
    return run && recordOf(run);
  }

  async list(query: RunQuery = {}): Promise<RunRecord[]> {
    const { due, after, limit = rules.DEFAULT_PAGE } = query;
    const passes = filterOf(query);
    const last = after === undefined ? undefined : this.#runs.get(after)?.no ?? NaN;
    const follows = ({ no }: Run): boolean => last === undefined || (due ? no > last : no < last);
    const runs = due ? [...this.#underWay].sort((a, b) => a.no - b.no) : [...this.#runs.values()].reverse();
    const found: RunRecord[] = [];
    for (const run of runs) {
      if (found.length >= limit) break;
      if (follows(run) && passes(run)) found.push(recordOf(run));
    }
    return found;
  }

  async backlog(): Promise<BacklogRow[]> {
    return backlogOf(this.#runs.values());
  }

  async entries(runId: string, afterSeq = 0, maxBytes?: number): Promise<Entry[]> {
    const [all, from] = [this.#runs.get(runId)?.entries ?? [], Math.max(0, afterSeq)];
    return maxBytes === undefined ? all.slice(from) : rules.pageOf(all, from, maxBytes);
  }

  async update(
    runId: string,
    { version, command, alias, audit, to }: RunChange,
  ): Promise<RunRecord | "stale" | "repeated"> {
    const run = this.#find(runId);
    if (command && run.commandIds.has(command.id)) return "repeated";
    if (alias !== undefined && this.#named(alias)) return "repeated";
    if (run.version !== version || (to && to !== "returned" && isLive(run))) return "stale";
    if (to === "pending" || to === "returned") {
      this.#move(run, "pending");
      run.lease = null;
      if (to === "returned") run.attempts--;
      else this.#poller.announce(recordOf(run));
    } else if (to) {
      this.#move(run, "running");
      run.lease = { owner: to.owner, expiresAt: Date.now() + to.ttlMs };
      run.result = null;
      run.attempts++;
    }
    if (alias !== undefined) {
      run.aliases.push(alias);
      this.#aliases.set(alias, run);
    }
    this.audit.keep(audit);
    if (command) {
      run.commandIds.add(command.id);
      run.commands.push(command);
      for (const listener of this.#listeners) listener(runId);
    }
    return recordOf(run);
  }

  async commands(runId: string, after: number): Promise<Command[]> {
    return this.#runs.get(runId)?.commands.slice(Math.max(0, after)) ?? [];
  }

  async renew(leases: readonly Lease[], ttlMs: number): Promise<Map<string, number>> {
    const held = new Map<string, number>();
    for (const { runId, owner } of leases) {
      const run = this.#runs.get(runId);
      if (run?.lease?.owner !== owner) continue;
      run.lease.expiresAt = Date.now() + ttlMs;
      held.set(runId, run.commands.length);
    }
    return held;
  }

  async append(lease: Lease, entries: readonly Entry[], options: AppendOptions = {}): Promise<boolean> {
    const { runId } = lease;
    const run = this.#held(lease);
    if (options.release && rules.hasUnread(options.release, run.commands.length)) return false;
    if (entries[0] && entries[0].seq !== run.entries.length + 1) {
      throw rules.outOfOrder(runId, entries[0].seq);
    }
    // What can be refused comes before any change.
    const timers = options.timers?.map(({ name, at }) => ({ name, at: rules.timerTime(at) }));
    for (const used of options.settle ?? []) rules.checkCharge(used);
    for (const entry of entries) run.entries.push(entry);
    for (const { name, at } of timers ?? []) this.timers.add(runId, name, at);
    for (const row of options.usage ?? []) this.#usage.add(run.fixed, row);
    for (const used of options.settle ?? []) this.#budgets.settle(lease, used);
    if (options.release) this.#release(run, options.release);
    for (const listener of this.#listeners) listener(runId);
    return true;
  }

  async delete(runId: string): Promise<boolean> {
    const run = this.#runs.get(runId);
    if (run && isLive(run)) throw rules.runLive(runId);
    if (run) this.#forget(run);
    return run !== undefined;
  }

  async prune(before: string, keepDoubts = false): Promise<number> {
    const cutoff = rules.parseTime(before);
    const count = this.#runs.size;
    for (const run of this.#finished) {
      if (run.updatedAt < cutoff && !(keepDoubts && run.needsPerson)) this.#forget(run);
    }
    this.cursors.prune();
    return count - this.#runs.size;
  }

  async erase(erasure: Erasure): Promise<Removed> {
    const runs = [...this.#runs.values()]
      .filter(({ fixed }) => rules.covers(erasure, fixed.userId, tenantOf(fixed)));
    for (const run of runs) this.#forget(run);
    for (const part of [this.audit, this.cursors, this.#budgets, this.#usage]) part.erase(erasure);
    return {
      runs: runs.length,
      sessions: this.sessions.erase(erasure),
      memories: this.memories.erase(erasure),
    };
  }

  async rewrite(recoding: Recoding): Promise<void> {
    for (const run of this.#runs.values()) rewriteRun(run, recoding);
    for (const part of [this.sessions, this.memories, this.cursors]) part.rewrite(recoding);
  }

  async usage(query: UsageQuery): Promise<UsageTotal[]> {
    return this.#usage.totals(query);
  }

  async reserve(
    lease: Lease,
    most: BudgetCharge,
    accounts: readonly BudgetAccount[],
  ): Promise<BudgetRefusal | undefined> {
    this.#held(lease);
    return this.#budgets.reserve(lease, most, accounts);
  }

  async close(): Promise<void> {
    this.#listeners.clear();
  }

  #named(id: string): Run | undefined {
    return this.#runs.get(id) ?? this.#aliases.get(id);
  }

  #find(runId: string): Run {
    const run = this.#runs.get(runId);
    if (!run) throw rules.runMissing(runId);
    return run;
  }

  #held({ runId, owner }: Lease): Run {
    const run = this.#runs.get(runId);
    if (run?.lease?.owner !== owner) throw rules.leaseLost(runId);
    return run;
  }

  #release(run: Run, release: Release): void {
    run.lease = null;
    run.result = release.result;
    run.needsPerson = release.needsPerson;
    run.provider = release.provider;
    run.attempts = 0;
    this.#move(run, release.status);
    this.#budgets.forget(run.fixed.id);
    if (release.session) this.sessions.save(run.fixed.id, release.session);
    if (release.status === "pending") this.#poller.announce(recordOf(run));
  }

  /** Changes a run's status, or throws before anything has changed. */
  #move(run: Run, status: RunStatus): void {
    if (rules.isActive(status)) this.#activate(run);
    else this.#finish(run);
    if (status === "pending" || status === "running") this.#underWay.add(run);
    else this.#underWay.delete(run);
    run.status = status;
    run.version++;
    run.background ||= status === "pending";
    run.updatedAt = Date.now();
  }

  #activate(run: Run): void {
    this.#requireIdle(run.session, run);
    if (run.session) this.#holders.set(run.session, run);
    this.#finishedWith(run).delete(run);
  }

  #requireIdle(session: string | undefined, but?: Run): void {
    const holder = this.#holders.get(session);
    if (holder && holder !== but) throw rules.sessionBusy(holder.fixed.id, holder.status);
  }

  #finish(run: Run): void {
    this.#holders.delete(run.session);
    this.#finishedWith(run).add(run);
    if (this.#finished.size > this.#keepRuns) this.#evict(this.#finished.values().next().value!);
  }

  #evict(run: Run): void {
    for (const child of run.finishedChildren ?? []) this.#evict(child);
    this.#forget(run);
  }

  /** Where a run is listed once it has finished: with the run that started it, while that is there. */
  #finishedWith({ no, fixed: { parent } }: Run): Set<Run> {
    const starter = parent?.started && this.#runs.get(parent.runId);
    return starter && starter.no < no ? starter.finishedChildren ??= new Set() : this.#finished;
  }

  #forget(run: Run): void {
    if (this.#holders.get(run.session) === run) this.#holders.delete(run.session);
    this.#finishedWith(run).delete(run);
    for (const child of run.finishedChildren ?? []) this.#finished.add(child);
    this.#underWay.delete(run);
    this.#runs.delete(run.fixed.id);
    for (const alias of run.aliases) this.#aliases.delete(alias);
    this.timers.forget(run.fixed.id);
    this.#budgets.forget(run.fixed.id);
  }
}
