import type { Recorded } from "../../core/journal/entries.ts";
import { Projection } from "../../core/journal/projection.ts";
import { addUsage, NO_USAGE } from "../../core/journal/usage.ts";
import type { Charge, RunDetail, StartedRun } from "../api/runs.ts";
import type { Runner } from "../driver/runner.ts";
import { isOwned } from "../driver/status.ts";

export async function detailOf(runner: Runner, runId: string): Promise<RunDetail> {
  const record = await runner.find(runId);
  const entries = await runner.store.entries(record.id) as Recorded[];
  const { actions, children } = new Projection(record.id, entries);
  if (!isOwned(record)) actions.interrupt();
  const started = await Promise.all(Array.from(children, async ([runId, key]): Promise<StartedRun[]> => {
    const child = await runner.store.get(runId);
    return child ? [{ runId, key, name: child.name, status: child.status }] : [];
  }));
  return {
    charges: entries.flatMap(chargesIn),
    inDoubt: actions.unsettled().filter(({ status }) => status === "unknown").map(({ key }) => key),
    children: started.flat(),
  };
}

function chargesIn({ type, data, seq, key, hash }: Recorded): Charge[] {
  if (type === "model.completed") return [{ seq, key, usage: addUsage(NO_USAGE, data, 1), request: hash }];
  return type === "effect.spent" ? [{ seq, key, usage: addUsage(NO_USAGE, data, 0) }] : [];
}
