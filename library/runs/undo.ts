import type { RunRecord } from "../../core/contracts/store.ts";
import { conflict, StoreError } from "../../core/data/errors.ts";
import { acquire, storedEnding } from "./acquire.ts";
import { type ExecuteOptions, undoLetterId } from "./executions.ts";
import type { Client, Ending } from "./handle.ts";
import { resume } from "./resume.ts";
import type { Runner } from "./runner.ts";
import { hasEnded } from "./status.ts";
import { JournalSummary } from "../../core/engine/summary.ts";

/** Takes back what a run that has ended did. Asked again, it does only what is left. */
export async function undoRun(
  runner: Runner,
  runId: string,
  given: ExecuteOptions,
  client: Client,
): Promise<Ending> {
  const first = await runner.find(runId);
  const stored = await runner.executions.read(first);
  if (new JournalSummary(stored.entries).undoFrom) {
    const isDone = hasEnded(first) && first.result?.error?.code !== "undo_failed" &&
      first.status !== "cancelled";
    return await (isDone ? storedEnding(runner, first, client) : resume(runner, runId, given, client));
  }
  requireEnded(first);
  const options = { ...given, undo: true };
  const execution = await runner.executions.replayToHead(stored, options);

  // Should this process die with the run claimed, the next must not take the run forward.
  await runner.store.post(runId, { type: "undo", id: undoLetterId(stored) }, false);

  function look(record: RunRecord): undefined {
    requireEnded(record);
    if (record === first) return;
    if (record.updatedAt !== first.updatedAt) {
      throw conflict(`The run "${runId}" has changed meanwhile. Look at it again.`);
    }
    throw new StoreError(
      `The store ${runner.store.location} cannot claim a completed run, which an undo needs.`,
    );
  }

  return await acquire(runner, first, { options, client, execution, look });
}

function requireEnded(record: RunRecord): void {
  if (!hasEnded(record)) {
    throw conflict(`The run "${record.id}" is ${record.status}. Let it end, or cancel it, and then undo it.`);
  }
}
