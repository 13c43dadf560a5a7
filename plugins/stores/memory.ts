// deno-lint-ignore-file require-await -- `async` turns a refusal into a rejection, as in any other store.
import type {
  AppendOptions,
  Entry,
  Lease,
  Letter,
  MemoryBackend,
  NewRun,
  Release,
  RunQuery,
  RunRecord,
  SessionKey,
  SessionRecord,
  Store,
} from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { Message } from "../../core/data/message.ts";
import type { RunResult, RunStatus } from "../../core/data/result.ts";
import { memoriesInMemory } from "./memory_memories.ts";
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

interface Run {
  readonly fixed: NewRun;
  readonly session: string | undefined;
  readonly entries: Entry[];
  readonly letters: Letter[];
  status: RunStatus;
  background: boolean;
  updatedAt: number;
  result: RunResult | null;
  lease: { readonly owner: string; expiresAt: number } | null;
  attempts: number;
}

class MemoryStore implements Store {
  readonly location = "memory";
  readonly memories: MemoryBackend = memoriesInMemory();
  readonly #runs = new Map<string, Run>();
  /** In the order in which they finished. */
  readonly #finished = new Set<Run>();
  readonly #sessions = new Map<string, { record: SessionRecord; parts: Map<string, readonly Message[]> }>();
  /** The active run of each session that has one. */
  readonly #holders = new Map<string | undefined, Run>();
  readonly #listeners = new Set<(runId: string) => void>();
  readonly #keepRuns: number;

  constructor(keepRuns: number) {
    this.#keepRuns = keepRuns;
  }

  async create(
    fixed: NewRun,
    entries: readonly Entry[],
    lease?: { owner: string; ttlMs: number },
  ): Promise<void> {
    if (this.#runs.has(fixed.id)) throw rules.idTaken(fixed.id);
    if (entries[0] && entries[0].seq !== 1) throw rules.outOfOrder(fixed.id, entries[0].seq);
    const run: Run = {
      fixed,
      session: fixed.sessionId === null ? undefined : keyOf({ id: fixed.sessionId, userId: fixed.userId }),
      entries: [...entries],
      letters: [],
      status: "pending",
      background: false,
      updatedAt: 0,
      result: null,
      lease: lease ? { owner: lease.owner, expiresAt: Date.now() + lease.ttlMs } : null,
      attempts: lease ? 1 : 0,
    };
    this.#move(run, lease ? "running" : "pending");
    this.#runs.set(fixed.id, run);
  }

  async get(runId: string): Promise<RunRecord | undefined> {
    const run = this.#runs.get(runId);
    return run && recordOf(run);
  }

  async list({ status, name, due, after, limit = rules.DEFAULT_PAGE }: RunQuery = {}): Promise<RunRecord[]> {
    const runs = [...this.#runs.values()];
    if (after !== undefined) runs.length = Math.max(0, runs.findIndex((run) => run.fixed.id === after));
    return runs.reverse()
      .filter((run) => run.status === (status ?? run.status) && run.fixed.name === (name ?? run.fixed.name))
      .filter((run) => !due || run.status === "pending" || (run.background && run.lease && !isLive(run)))
      .slice(0, limit).map(recordOf);
  }

  async entries(runId: string, afterSeq = 0): Promise<Entry[]> {
    return this.#runs.get(runId)?.entries.slice(Math.max(0, afterSeq)) ?? [];
  }

  async claim({ runId, owner }: Lease, ttlMs: number, expected?: RunStatus): Promise<RunRecord | undefined> {
    const run = this.#runs.get(runId);
    if (!run || run.status === "completed" || isLive(run)) return undefined;
    if (expected && run.status !== expected) return undefined;
    this.#move(run, "running");
    run.lease = { owner, expiresAt: Date.now() + ttlMs };
    run.result = null;
    run.attempts++;
    return recordOf(run);
  }

  async renew(leases: readonly Lease[], ttlMs: number): Promise<Map<string, number>> {
    const held = new Map<string, number>();
    for (const { runId, owner } of leases) {
      const run = this.#runs.get(runId);
      if (run?.lease?.owner !== owner) continue;
      run.lease.expiresAt = Date.now() + ttlMs;
      held.set(runId, run.letters.length);
    }
    return held;
  }

  async append({ runId, owner }: Lease, entries: readonly Entry[], options?: AppendOptions): Promise<void> {
    const run = this.#runs.get(runId);
    if (run?.lease?.owner !== owner) throw rules.leaseLost(runId);
    if (entries[0] && entries[0].seq !== run.entries.length + 1) {
      throw rules.outOfOrder(runId, entries[0].seq);
    }
    for (const entry of entries) run.entries.push(entry);
    if (options?.release) this.#release(run, options.release);
    for (const listener of this.#listeners) listener(runId);
  }

  async post(runId: string, letter: Letter, background = false): Promise<boolean> {
    const run = this.#find(runId);
    if (run.letters.some(({ id }) => id === letter.id)) return false;
    run.letters.push(letter);
    run.background ||= background;
    if (background && run.status === "waiting") this.#move(run, "pending");
    for (const listener of this.#listeners) listener(runId);
    return true;
  }

  async letters(runId: string): Promise<Letter[]> {
    return this.#runs.get(runId)?.letters.slice() ?? [];
  }

  async enqueue(runId: string): Promise<void> {
    const run = this.#find(runId);
    if (rules.canQueue(run.status)) this.#move(run, "pending");
    run.background = true;
  }

  async delete(runId: string): Promise<boolean> {
    const run = this.#runs.get(runId);
    if (run && isLive(run)) throw rules.runLive(runId);
    if (run) this.#forget(run);
    return run !== undefined;
  }

  async prune(before: string): Promise<number> {
    const cutoff = rules.parseTime(before);
    const old = [...this.#finished].filter((run) => run.updatedAt < cutoff);
    for (const run of old) this.#forget(run);
    return old.length;
  }

  async session(key: SessionKey): Promise<SessionRecord | undefined> {
    return this.#sessions.get(keyOf(key))?.record;
  }

  async transcript(key: SessionKey): Promise<Message[]> {
    return [...this.#sessions.get(keyOf(key))?.parts.values() ?? []].flat();
  }

  async deleteSession(key: SessionKey): Promise<boolean> {
    const holder = this.#holders.get(keyOf(key));
    if (holder) throw rules.sessionBusy(holder.fixed.id, holder.status);
    return this.#sessions.delete(keyOf(key));
  }

  watch(listener: (runId: string) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async close(): Promise<void> {
    this.#listeners.clear();
  }

  #find(runId: string): Run {
    const run = this.#runs.get(runId);
    if (!run) throw rules.runMissing(runId);
    return run;
  }

  #release(run: Run, release: Release): void {
    run.lease = null;
    run.result = release.result;
    run.attempts = 0;
    this.#move(run, rules.statusAfter(release, run.background, run.letters.length));
    if (!release.session) return;
    const { record, added } = release.session;
    const parts = this.#sessions.get(keyOf(record))?.parts ?? new Map();
    this.#sessions.set(keyOf(record), { record, parts: parts.set(run.fixed.id, added) });
  }

  /** Changes a run's status, or throws before anything has changed. */
  #move(run: Run, status: RunStatus): void {
    if (rules.isActive(status)) this.#activate(run);
    else this.#finish(run);
    run.status = status;
    run.background ||= status === "pending";
    run.updatedAt = Date.now();
  }

  #activate(run: Run): void {
    const holder = this.#holders.get(run.session) ?? run;
    if (holder !== run) throw rules.sessionBusy(holder.fixed.id, holder.status);
    if (run.session) this.#holders.set(run.session, run);
    this.#finished.delete(run);
  }

  #finish(run: Run): void {
    this.#holders.delete(run.session);
    this.#finished.add(run);
    if (this.#finished.size > this.#keepRuns) this.#forget(this.#finished.values().next().value!);
  }

  #forget(run: Run): void {
    if (this.#holders.get(run.session) === run) this.#holders.delete(run.session);
    this.#finished.delete(run);
    this.#runs.delete(run.fixed.id);
  }
}

function keyOf({ userId, id }: SessionKey): string {
  return JSON.stringify([userId, id]);
}

function isLive({ lease }: Run): boolean {
  return lease !== null && lease.expiresAt > Date.now();
}

function recordOf(run: Run): RunRecord {
  const { fixed, status, background, result, attempts } = run;
  const lease = run.lease && { ...run.lease, expired: !isLive(run) };
  return {
    ...fixed,
    status,
    background,
    updatedAt: new Date(run.updatedAt).toISOString(),
    result,
    lease,
    attempts,
  };
}
