import type { NewRun, RunQuery, RunRecord } from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { RunEvent } from "../../core/data/events.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { Recorded } from "../../core/engine/entries.ts";
import { JournalSummary } from "../../core/engine/summary.ts";
import { endingIn, readArchive, writeArchive } from "./archive.ts";
import { inputOf } from "./create_run.ts";
import { follow, type FollowOptions } from "./follow.ts";
import type { Runner } from "./runner.ts";

/** A stored run: its result so far, and what it is a run of. */
export interface RunInfo extends RunResult, Pick<NewRun, "name" | "userId" | "createdAt"> {
  /** When its status last changed, in ISO 8601. */
  readonly updatedAt: string;
  /** Whether workers see it through. */
  readonly background: boolean;
}

/** The runs in the store. An unknown id is the error `not_found`. */
export interface Runs {
  /** One run. While it is under way, its variables are those that it started with. */
  get(runId: string): Promise<RunInfo>;
  /** A page of runs, newest first. */
  list(query?: Omit<RunQuery, "due">): Promise<RunInfo[]>;
  /** A run's recorded events, and with `follow` its live ones too. */
  events(runId: string, options?: FollowOptions): AsyncIterable<RunEvent>;
  /** A run's whole record as JSON Lines, for `replay` or `import`. */
  export(runId: string): Promise<string>;
  /** Adds an exported run to this store, outside any session, and resolves to its id. */
  import(exported: string): Promise<string>;
  /** Removes a run. One that a live process has is a `conflict`. */
  delete(runId: string): Promise<void>;
  /** Removes the runs that completed, failed or were cancelled before a time, and counts them. */
  prune(before: Date): Promise<number>;
}

export function runsOf(runner: Runner): Runs {
  const { store } = runner;

  async function infoOf(record: RunRecord): Promise<RunInfo> {
    const { name, userId, status, createdAt, updatedAt, background } = record;
    const settled = status !== "pending" && record.result;
    return { ...settled || await resultSoFar(record), name, userId, createdAt, updatedAt, background };
  }

  async function resultSoFar(run: RunRecord): Promise<RunResult> {
    const entries = await store.entries(run.id) as Recorded[];
    const { usage, toolsUsed, waits } = new JournalSummary(entries);
    const replies = entries.flatMap(({ type, data }) =>
      type === "model.completed" && data.purpose === "reply" ? [data.text] : []
    );
    // An answer is in the store before the run's owner has recorded it.
    for (const { id } of waits.size ? await store.letters(run.id) : []) waits.delete(id);
    return {
      runId: run.id,
      sessionId: run.sessionId,
      status: run.status,
      content: replies.at(-1) ?? "",
      output: null,
      stopReason: null,
      stepCount: replies.length,
      messageCount: replies.length,
      variables: inputOf({ run, entries }).variables,
      toolsUsed: [...toolsUsed],
      usage,
      waiting: [...waits.values()],
      error: null,
    };
  }

  return {
    get: async (runId) => infoOf(await runner.find(runId)),
    list: async (query) => Promise.all((await store.list(query)).map(infoOf)),
    events: (runId, options = {}) => follow(runner, runId, options),
    export: async (runId) =>
      writeArchive({ run: await runner.find(runId), entries: await store.entries(runId) }),
    async import(exported): Promise<string> {
      const { run, entries } = readArchive(exported);
      const ending = endingIn(entries);
      const lease = runner.newLease(run.id);
      // A run that was under way arrives as one whose owner has died.
      await store.create({ ...run, sessionId: null }, ending ? entries.slice(0, -1) : entries, {
        ...lease,
        ttlMs: 0,
      });
      if (ending) {
        const { result } = ending.data;
        await store.append(lease, [ending], {
          release: { status: result.status as "completed", result, lettersRead: 0 },
        });
      }
      return run.id;
    },
    delete: async (runId) => void await store.delete((await runner.find(runId)).id),
    async prune(before): Promise<number> {
      if (!(before instanceof Date) || Number.isNaN(before.getTime())) {
        throw new ConfigurationError(`Cannot prune the runs before "${before}", which is not a date.`);
      }
      return await store.prune(before.toISOString());
    },
  };
}
