import type { RunRecord } from "../../core/contracts/store.ts";
import { conflict } from "../../core/data/errors.ts";
import type { RunResult } from "../../core/data/result.ts";
import { acquire } from "./acquire.ts";
import { cancellation, type Ending, NOBODY } from "./handle.ts";
import { cancelLetterId } from "./leased_run.ts";
import type { Runner } from "./runner.ts";
import { hasEnded, isOwned } from "./status.ts";

/** Has the run's owner cancel it, or does so itself where there is none. Resolves once the run has ended. */
export async function cancel(runner: Runner, runId: string): Promise<RunResult> {
  let told: string | undefined;

  async function look(record: RunRecord): Promise<Ending | undefined> {
    if (record.status === "cancelled") return { result: record.result! };
    if (hasEnded(record)) {
      throw conflict(`The run "${runId}" has ${record.status}, so there is nothing to cancel.`);
    }
    const held = runner.leases.get(runId);
    if (held) held.cancel();
    else if (isOwned(record) && told !== record.lease!.owner) {
      told = record.lease!.owner;
      await runner.store.post(runId, { type: "cancel", id: cancelLetterId(told) });
    }
  }

  const ending = await acquire(runner, await runner.find(runId), {
    options: {},
    client: NOBODY,
    look,
    halt: cancellation,
  });
  return ending.result;
}
