import type { RunRecord, Store } from "../../core/contracts/store.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { Recorded } from "../../core/engine/entries.ts";
import { JournalSummary } from "../../core/engine/summary.ts";
import { callsInDoubt } from "../../core/engine/waits.ts";
import { inputOf } from "./create_run.ts";
import { isInterrupted } from "./status.ts";

/** The result of a run that no owner has left one for, from its journal alone. */
export async function resultSoFar(store: Store, run: RunRecord): Promise<RunResult> {
  const entries = await store.entries(run.id) as Recorded[];
  const summary = new JournalSummary(entries);
  const replies = entries.flatMap(({ type, data }) =>
    type === "model.completed" && data.purpose === "reply" ? [data.text] : []
  );
  const waits = [...summary.openWaits(), ...isInterrupted(run) ? callsInDoubt(run.id, summary) : []];
  // An answer is in the store before the run's owner has recorded it.
  const answered = new Set((waits.length ? await store.letters(run.id) : []).map(({ id }) => id));
  return {
    runId: run.id,
    sessionId: run.sessionId,
    status: run.status,
    content: replies.at(-1) ?? "",
    output: null,
    stopReason: null,
    stepCount: replies.length,
    messageCount: replies.length,
    variables: inputOf({ run, entries }).variables,
    toolsUsed: [...summary.toolsUsed],
    usage: summary.usage,
    ...summary.ownUsage && { ownUsage: summary.ownUsage },
    waiting: waits.filter(({ id }) => !answered.has(id)),
    error: null,
    ...summary.undo,
  };
}
