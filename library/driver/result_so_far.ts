import type { RunRecord, Store } from "../../core/contracts/store.ts";
import type { RunResult } from "../../core/data/result.ts";
import { interruptedActions } from "../../core/engine/waits.ts";
import { Projection } from "../../core/journal/projection.ts";
import { inputOf } from "./create_run.ts";
import { isInterrupted } from "./status.ts";

/** The result of a run that no owner has left one for, from its journal alone. */
export async function resultSoFar(store: Store, run: RunRecord): Promise<RunResult> {
  const entries = await store.entries(run.id);
  const projection = new Projection(run.id, entries);
  const { replies } = projection;
  const waits = [...projection.waits.values(), ...isInterrupted(run) ? interruptedActions(projection) : []];
  // An answer is in the store before the run's owner has recorded it.
  const commands = waits.length && run.commands ? await store.commands(run.id, 0) : [];
  const answered = new Set(commands.map(({ id }) => id));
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
    waiting: waits.map(({ wait }) => wait).filter(({ id }) => !answered.has(id)),
    error: null,
    ...projection.totals(),
  };
}
