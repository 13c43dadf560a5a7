import type { RunResult } from "../../core/data/result.ts";
import { cancellation, NOBODY } from "./handle.ts";
import type { Runner } from "./runner.ts";
import { conflict, isOwned, Takeover } from "./takeover.ts";
import { cancelLetterId } from "./leased_run.ts";

/** Has the run's owner cancel it, or does so itself where there is none. Resolves once the run has ended. */
export async function cancel(runner: Runner, runId: string): Promise<RunResult> {
  const takeover = new Takeover(runner, await runner.find(runId), {}, NOBODY);
  let told: string | undefined;
  for (;; await takeover.wait()) {
    const { record } = takeover;
    if (record.status === "cancelled") return record.result!;
    if (record.status === "completed" || record.status === "failed") {
      throw conflict(`The run "${runId}" has ${record.status}, so there is nothing to cancel.`);
    }
    const held = runner.tenures.get(runId);
    if (held) held.execution.halt(cancellation());
    else if (isOwned(record) && told !== record.lease!.owner) {
      told = record.lease!.owner;
      await runner.store.post(runId, { type: "cancel", id: cancelLetterId(told) });
    }
    const lease = await takeover.claim();
    if (lease) return (await takeover.carryOn(lease, cancellation())).result;
  }
}
