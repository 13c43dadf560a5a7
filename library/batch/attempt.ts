import { isDeepStrictEqual } from "node:util";
import type { RunRecord } from "../../core/contracts/store.ts";
import type { Limits } from "../../core/team/definition.ts";
import { type ErrorCode, ReplayDivergenceError } from "../../core/data/errors.ts";
import { toJson } from "../../core/util/json.ts";
import type { Recorded } from "../../core/engine/entries.ts";
import { JournalSummary } from "../../core/engine/summary.ts";
import { inputOf, type StoredRun, withoutKey } from "../runs/create_run.ts";
import { NOBODY } from "../runs/handle.ts";
import type { Job } from "./job.ts";
import { nextRunId } from "./run_ids.ts";

/** The run that an item goes on with. */
export interface Attempt {
  readonly runId: string;
  /** Missing where the run is yet to be started. */
  readonly record?: RunRecord;
  /** What it has cost so far. */
  readonly spentUsd: number | null;
  readonly limits: Limits | undefined;
}

/** Failures that lie in what is recorded, so that a resume would meet them again. */
const DEAD_ENDS: readonly (ErrorCode | undefined)[] = ["output_invalid", "max_steps", "timeout"];
/** The effects that only read or think. Any other is a user's function or another framework's agent. */
const HARMLESS = /:(prepare|model|summary|plan|decision)#\d+$/;

/**
 * An item keeps its run for as long as that can be resumed. It gets a new one only where the store has lost the
 * last, or where the last is at a dead end and has done nothing that would be wrong to do twice.
 */
export async function attemptAt(job: Job, runId: string, begun: boolean): Promise<Attempt> {
  const { store } = job.runner;
  const record = await store.get(runId);
  if (!record && !begun) return { runId, spentUsd: 0, limits: job.options.limits };
  if (record) {
    const entries = await store.entries(runId) as Recorded[];
    if (entries.some(isAct) || !await isDeadEnd(job, record, { run: record, entries })) {
      const { usage, limits } = new JournalSummary(entries);
      return { runId, record, spentUsd: usage.costUsd, limits: limitsAfter(job, limits) };
    }
  }
  return await attemptAt(job, nextRunId(runId), false);
}

/** The most that one item may cost, apart from the batch's budget. */
export function ceilingOf({ options, runner }: Job): number {
  return options.limits?.costUsd ?? runner.team.settings.limits?.costUsd ?? Number.MAX_SAFE_INTEGER;
}

/** Limits stay with a run, and its share of an earlier budget must not. */
function limitsAfter(job: Job, recorded: Limits): Limits | undefined {
  const { limits } = job.options;
  return recorded.costUsd === undefined ? limits : { ...limits, costUsd: ceilingOf(job) };
}

async function isDeadEnd(
  { runner, step, options }: Job,
  record: RunRecord,
  stored: StoredRun,
): Promise<boolean> {
  if (record.status !== "failed" && record.status !== "cancelled") return false;
  if (DEAD_ENDS.includes(record.result?.error?.code)) return true;
  // A run also keeps the model that it was started with, which may be why it failed.
  const model = toJson(withoutKey(options.model ?? runner.model) ?? null, "the model");
  if (!isDeepStrictEqual(inputOf(stored).model ?? null, model)) return true;
  try {
    (await runner.replayToHead(stored, { step, limits: options.limits, model: options.model }, NOBODY))
      .discard();
    return false;
  } catch (error) {
    if (error instanceof ReplayDivergenceError) return true;
    throw error;
  }
}

function isAct(entry: Recorded): boolean {
  if (entry.type === "tool.started") return entry.data.detail?.unsafe ?? false;
  return entry.type === "effect.completed" && !HARMLESS.test(entry.key);
}
