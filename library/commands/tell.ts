import type { Command } from "../../core/contracts/command.ts";
import type { Wait } from "../../core/data/result.ts";
import { WAITS } from "../../core/engine/wait_kinds.ts";
import { claimRun } from "../driver/drive.ts";
import type { Runner } from "../driver/runner.ts";
import { direct } from "./submit.ts";

/**
 * Gives a run a command that is no person's, such as word of a child's end. A run that waits goes on: in this
 * process with `drives`, unless workers see it through. It says whether the run was there to be told.
 */
export async function tell(
  runner: Runner,
  runId: string,
  command: Command,
  drives: boolean,
): Promise<boolean> {
  const { store, executions } = runner;
  for (let record; (record = await store.get(runId));) {
    if (record.status === "completed") return false;
    const wakes = record.status === "waiting" && isAwaited(record.result!.waiting, command) &&
      (record.background || await executions.canCarry(record));
    const claims = wakes && drives && !record.background;
    const execution = claims ? await executions.restore(record, {}).catch(() => undefined) : undefined;
    const outcome = execution
      ? await claimRun(runner, record, { command, options: {}, execution })
      : await store.update(runId, { version: record.version, command, to: wakes ? "pending" : undefined });
    if (outcome === "stale") continue;
    if (outcome === "repeated") return true;
    if ("execution" in outcome) {
      await direct(runner, runId, UNHEARD, () => Promise.resolve({ runId, claim: outcome })).result;
    } else if (!wakes) await runner.leases.get(runId)?.readCommands();
    return true;
  }
  return false;
}

/** The options of a run whose events nobody reads, so that none are kept. */
export const UNHEARD = { onEvent(): void {} };

function isAwaited(waits: readonly Wait[], command: Command): boolean {
  return command.type !== "signal" ||
    waits.some((wait) =>
      WAITS[wait.kind].signalOf?.(wait) === command.name && wait.signalKey === command.key
    );
}
