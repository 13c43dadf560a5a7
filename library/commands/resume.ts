import { conflict } from "../../core/data/errors.ts";
import type { Execution } from "../../core/engine/execution.ts";
import { Inbox } from "../../core/engine/inbox.ts";
import { hasExpired } from "../../core/engine/wait_kinds.ts";
import type { ResumeOptions } from "../api/options.ts";
import { definedLimits } from "../driver/create_run.ts";
import { outlastOwner, type Submission } from "../driver/drive.ts";
import type { Runner } from "../driver/runner.ts";
import { isOwned } from "../driver/status.ts";
import { type Sender, submitAt } from "./submit.ts";

/** Carries on a run that was interrupted, failed or was cancelled, or whose waits have ended. */
export async function resume(
  runner: Runner,
  runId: string,
  sender: Sender & { readonly options: ResumeOptions },
  patient = false,
): Promise<Submission> {
  const { options: { status, limits, idempotencyKey }, client } = sender;
  const first = await runner.find(runId);
  if (status !== undefined && first.status !== status) {
    throw conflict(`The run "${runId}" is ${first.status}, and not ${status}.`);
  }
  for (let record = first;; record = await runner.find(runId)) {
    if (client) record = await outlastOwner(runner, record, client, patient);
    else if (isOwned(record)) throw conflict(`The run "${runId}" is running. Let it end, or cancel it.`);
    // A cancel that came since has the last word.
    const isOver = record.status === "completed" ||
      (record.status === "cancelled" && record.version !== first.version);
    if (isOver) return { runId, isDone: true };
    const submitted = await submitAt(runner, record, {
      commandFor: async (execution) =>
        record.status === "waiting" && !limits && await standsStill(execution) ? undefined : {
          type: execution.isToBeUndone ? "undo" : "resume",
          id: idempotencyKey ? `keyed:${idempotencyKey}` : `resume:${record.version}`,
          seq: execution.journal.entries.length,
          limits: definedLimits(limits),
        },
    }, sender);
    if (submitted !== "stale") return submitted;
  }
}

async function standsStill(execution: Execution): Promise<boolean> {
  const { id, store, journal } = execution;
  const inbox = new Inbox(journal);
  inbox.receive(await store.commands(id, 0), Date.now());
  return execution.onlyWaits &&
    !journal.projection.openWaits().some((wait) =>
      hasExpired(wait) || inbox.resolutionOf(wait) || wait.kind === "child"
    );
}
