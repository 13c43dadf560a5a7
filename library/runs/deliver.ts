import type { Letter, RunRecord } from "../../core/contracts/store.ts";
import type { Recorded } from "../../core/engine/entries.ts";
import type { Execution } from "../../core/engine/execution.ts";
import { acquire, nextLook, storedEnding } from "./acquire.ts";
import type { ExecuteOptions } from "./executions.ts";
import { type Client, type Ending, handsBack, NOBODY } from "./handle.ts";
import { resultSoFar } from "./result_so_far.ts";
import type { Runner } from "./runner.ts";
import { isOwned } from "./status.ts";

/** An answer or a signal on its way to a run. */
export interface Delivery {
  /** Throws where the run's status rules it out. */
  admits(record: RunRecord): unknown;
  /** Checks it against the run's waits, before anything is used up. `awaited` says that a wait is open for it. */
  write(record: RunRecord, execution: Execution): Promise<{ letter: Letter; awaited: boolean }>;
  /** Called where the run has a letter with that id already. */
  onTaken(id: string): void;
}

/** Posts a letter, and carries the run on or follows the process that does. */
export async function deliver(
  runner: Runner,
  runId: string,
  delivery: Delivery,
  options: ExecuteOptions,
  client: Client,
): Promise<Ending> {
  const { first, execution, letter, awaited, seq } = await post(runner, runId, delivery, options, false);
  client.accept();
  const isUsed = ({ type, data }: Recorded): boolean =>
    type === "approval.resolved" && [data.id, data.detail?.letter].includes(letter.id);

  async function look(record: RunRecord): Promise<Ending | undefined> {
    const { status, result } = record;
    if (isOwned(record) && !awaited) {
      // Its owner will read it, unless that was just about to pause.
      const later = await nextLook(runner, runId, client);
      return isOwned(later) ? { result: await resultSoFar(runner.store, later) } : undefined;
    }
    if (result === null || status === "pending") return undefined;
    // An answer never takes a cancel back, and never resumes a run that failed after it came.
    const isOver = status === "completed" || status === "cancelled" ||
      (status === "failed" && first.status !== "failed");
    if (isOver || (record !== first && (await runner.store.entries(runId, seq) as Recorded[]).some(isUsed))) {
      return await storedEnding(runner, record, client, seq);
    }
  }

  return await acquire(runner, first, { options, client, execution, look });
}

/** Posts a letter, and leaves the run to the workers. */
export async function deliverInBackground(runner: Runner, runId: string, delivery: Delivery): Promise<void> {
  const { first, execution } = await post(runner, runId, delivery, {}, true);
  if (first.status !== "failed") return execution && runner.executions.release(execution);
  // Only a claim is sure to find the run as it was seen. To enqueue it could take a cancel back.
  const look = (record: RunRecord): Ending | undefined =>
    record === first ? undefined : { result: first.result! };
  await acquire(runner, first, { options: {}, client: handsBack(NOBODY), execution, look });
}

async function post(
  runner: Runner,
  runId: string,
  delivery: Delivery,
  options: ExecuteOptions,
  background: boolean,
): Promise<{ first: RunRecord; execution?: Execution; letter: Letter; awaited: boolean; seq: number }> {
  const first = await runner.find(runId);
  await delivery.admits(first);
  const held = runner.leases.get(runId);
  // A halted run has let go of its waits, and so of their checks.
  const execution = held && !held.execution.halted
    ? undefined
    : await runner.executions.restore(first, options);
  try {
    const current = execution ?? held!.execution;
    const seq = current.journal.entries.length;
    const { letter, awaited } = await delivery.write(first, current);
    if (!await runner.store.post(runId, letter, background)) delivery.onTaken(letter.id);
    await held?.readLetters();
    return { first, execution, letter, awaited, seq };
  } catch (error) {
    if (execution) runner.executions.release(execution);
    throw error;
  }
}
