import { isDeepStrictEqual } from "node:util";
import type { RunRecord } from "../../core/contracts/store.ts";
import { type ErrorCode, ReplayDivergenceError, StoreError } from "../../core/data/errors.ts";
import { Projection } from "../../core/journal/projection.ts";
import type { Limits } from "../../core/team/definition.ts";
import { toJson } from "../../core/util/json.ts";
import { inputOf, type StoredRun, withoutKey } from "../driver/create_run.ts";
import { toolsThatAct } from "./acts.ts";
import type { ItemRun, Job } from "./job.ts";
import type { LedgerItem } from "./ledger.ts";
import { refuseUnrecordedWork } from "./lost_run.ts";
import { toolsUsedBy } from "./results.ts";
import { nextRunId } from "./run_ids.ts";

/** Failures that lie in what is recorded, so that a resume would meet them again. */
const DEAD_ENDS: readonly (ErrorCode | undefined)[] = ["output_invalid", "max_steps", "timeout"];

/**
 * An item keeps its run for as long as that can be resumed. It gets a new one where the last is at a dead end or
 * the store has lost it, but never where it is known to have acted.
 */
export async function runForItem(job: Job, runId: string, listed: LedgerItem): Promise<ItemRun> {
  const { store } = job.runner;
  const record = await store.get(runId);
  if (record) {
    const entries = await store.entries(runId);
    const { usage, limits, actions } = new Projection(runId, entries);
    // Idempotent work counts too, as a new run would give it a new key.
    const hasActed = actions.all().some(({ safety, status }) =>
      safety !== "readOnly" && status !== "not_done"
    );
    if (hasActed || !await isDeadEnd(job, record, { run: record, entries })) {
      return { runId, record, spentUsd: usage.costUsd, limits: limitsAfter(job, limits) };
    }
  } else if (runId !== listed.runId) {
    return { runId, spentUsd: 0, limits: job.options.limits };
  } else {
    const acted = await toolsThatAct(job, toolsUsedBy(listed));
    if (acted.length) throw lostRun(acted);
    await refuseUnrecordedWork(job, listed);
  }
  return await runForItem(job, nextRunId(runId), listed);
}

function lostRun(tools: readonly string[]): StoreError {
  return new StoreError(
    `This item's run has called ${tools.join(", ")}, and is not in the store, so it cannot be resumed. ` +
      "Use the store that has it, or give the item another id to do it all again.",
    { code: "not_found" },
  );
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
    (await runner.executions.replayToHead(stored, { step, limits: options.limits, model: options.model }))
      .discard();
    return false;
  } catch (error) {
    if (error instanceof ReplayDivergenceError) return true;
    throw error;
  }
}
