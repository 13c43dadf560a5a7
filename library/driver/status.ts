import type { RunRecord } from "../../core/contracts/store.ts";
import type { RunResult } from "../../core/data/result.ts";

/** Whether a process has the run, as far as its lease shows. */
export function isOwned({ lease }: RunRecord): boolean {
  return lease !== null && !lease.expired;
}

/** Whether the process that had the run has died. */
export function isInterrupted(record: RunRecord): boolean {
  return record.status === "running" && !isOwned(record);
}

/** The provider whose outage a run waits out. */
export function parkedOn({ waiting }: RunResult): string | undefined {
  return waiting.find(({ provider }) => provider)?.provider;
}
