import type { RunRecord } from "../../core/contracts/store.ts";
import { conflict } from "../../core/data/errors.ts";
import { hasEnded, type RunResult } from "../../core/data/result.ts";
import { claimRun, nextRecord } from "../driver/drive.ts";
import type { ExecuteOptions } from "../driver/executions.ts";
import { cancellation, UNWATCHED } from "../driver/handle.ts";
import { cancelCommandId } from "../driver/leased_run.ts";
import type { Runner } from "../driver/runner.ts";
import { isOwned } from "../driver/status.ts";

interface CancelOptions extends ExecuteOptions {
  /** A parent that waits for the run is queued, and not carried on by this process. */
  readonly leavesParentToWorkers?: boolean;
}

/** Has the run's owner cancel it, or does so itself where there is none. Resolves once the run has ended. */
export async function cancel(
  runner: Runner,
  runId: string,
  options: CancelOptions = {},
): Promise<RunResult> {
  for (let record = await runner.find(runId);; record = await nextRecord(runner, runId, UNWATCHED)) {
    if (record.status === "cancelled") return record.result!;
    if (hasEnded(record)) {
      throw conflict(`The run "${runId}" has ${record.status}, so there is nothing to cancel.`);
    }
    const held = runner.leases.get(runId);
    if (held) held.cancel();
    else if (isOwned(record)) {
      const command = { type: "cancel", id: cancelCommandId(record.lease!.owner) } as const;
      await runner.store.update(runId, { version: record.version, command });
    }
    const result = isOwned(record) ? undefined : await cancelAt(runner, record, options);
    if (result) return result;
  }
}

/** Cancels a run that no process has, unless it is no longer as `record` has it. */
export async function cancelAt(
  runner: Runner,
  record: RunRecord,
  { leavesParentToWorkers = false, ...options }: CancelOptions = {},
): Promise<RunResult | undefined> {
  const claim = await claimRun(runner, record, { options, halt: cancellation });
  if (typeof claim === "string") return undefined;
  const background = claim.background || leavesParentToWorkers;
  return (await runner.hold({ ...claim, background }, {}, UNWATCHED)).result;
}
