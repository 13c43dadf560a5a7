import type { RunRecord } from "../../core/contracts/store.ts";
import { type ErrorCode, ReplayDivergenceError } from "../../core/errors.ts";
import type { Recorded } from "../../core/run/facts.ts";
import { NOBODY } from "../runs/handle.ts";
import type { Carry, Runner } from "../runs/runner.ts";
import { Takeover } from "../runs/takeover.ts";
import { nextRunId } from "./run_ids.ts";

/** The run that an item goes on with. It has no record where it is yet to be started. */
export interface Attempt {
  readonly runId: string;
  readonly record?: RunRecord;
}

/** Failures that lie in what is recorded, so that a resume would meet them again. */
const DEAD_ENDS: readonly ErrorCode[] = ["output_invalid", "max_steps", "timeout"];

/**
 * An item keeps its run for as long as that can be resumed. It gets a new one only where the store has lost the
 * last, or where the last is at a dead end and has done nothing that would be wrong to do twice.
 */
export async function attemptAt(runner: Runner, runId: string, begun: boolean, carry: Carry): Promise<Attempt> {
  const record = await runner.store.get(runId);
  const over = record ? await isDeadEnd(runner, record, carry) && !await hasActed(runner, runId) : begun;
  return over ? await attemptAt(runner, nextRunId(runId), false, carry) : { runId, record };
}

async function isDeadEnd(runner: Runner, record: RunRecord, carry: Carry): Promise<boolean> {
  if (record.status !== "failed" && record.status !== "cancelled") return false;
  if (DEAD_ENDS.includes(record.result?.error?.code!)) return true;
  try {
    (await new Takeover(runner, record, carry, NOBODY).rehearse()).discard();
    return false;
  } catch (error) {
    if (error instanceof ReplayDivergenceError) return true;
    throw error;
  }
}

/** Nothing says whether a user's function is safe to run again, so each counts. */
async function hasActed({ store }: Runner, runId: string): Promise<boolean> {
  return (await store.entries(runId) as Recorded[]).some((entry) =>
    entry.type === "tool.started" ? entry.data.detail?.unsafe : FUNCTIONCHECK
  );
}
