import type { RunRecord } from "../../core/contracts/store.ts";
import { conflict } from "../../core/data/errors.ts";
import type { Execution } from "../../core/engine/execution.ts";
import { Inbox } from "../../core/engine/inbox.ts";
import { acquire, storedEnding } from "./acquire.ts";
import type { ExecuteOptions } from "./executions.ts";
import type { Client, Ending } from "./handle.ts";
import type { Runner } from "./runner.ts";
import { hasExpired, isOwned } from "./status.ts";

export interface ResumeOptions extends ExecuteOptions {
  /** Waits for a live owner to let go, instead of giving up. */
  readonly patient?: boolean;
}

/** Carries a stored run on. A dead owner's lease is waited out: a live one gives itself away by renewing it. */
export async function resume(
  runner: Runner,
  runId: string,
  options: ResumeOptions,
  client: Client,
): Promise<Ending> {
  const first = await runner.find(runId);
  if (first.status === "completed") return await storedEnding(runner, first, client);
  const execution = await runner.executions.restore(first, options);

  async function look(record: RunRecord): Promise<Ending | undefined> {
    const standsStill = record === first && record.status === "waiting" && !options.limits &&
      await isUnanswered(execution);
    if (record.status === "completed" || standsStill) return await storedEnding(runner, record, client);
    // A cancel that came since has the last word.
    if (record.status === "cancelled" && first.status !== "cancelled") {
      return await storedEnding(runner, record, client);
    }
    const isAlive = runner.leases.get(runId) || record.lease?.expiresAt !== first.lease?.expiresAt;
    if (isOwned(record) && isAlive && !options.patient) {
      throw conflict(`The run "${runId}" is running in a live process. Let it end, or cancel it.`);
    }
  }

  return await acquire(runner, first, { options, client, execution, look });
}

async function isUnanswered(execution: Execution): Promise<boolean> {
  const { id, store, journal } = execution;
  const inbox = new Inbox(journal);
  inbox.receive(await store.letters(id), Date.now());
  return execution.onlyWaits &&
    !journal.summary.openWaits().some((wait) => hasExpired(wait) || inbox.resolutionOf(wait));
}
