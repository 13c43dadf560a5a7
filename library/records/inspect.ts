// What a run's models were asked, and what its steps were given and gave.
import { type RecordedRequest, RequestLog } from "../../actors/agent/model/request_log.ts";
import type { Changes } from "../../actors/steps/function.ts";
import { conflict, StoreError } from "../../core/data/errors.ts";
import { textOf } from "../../core/data/message.ts";
import type { Execution } from "../../core/engine/execution.ts";
import type { Recorded } from "../../core/journal/entries.ts";
import { isInside } from "../../core/journal/keys.ts";
import type { StepInputs, StepOutputs } from "../api/runs.ts";
import type { StoredRun } from "../driver/create_run.ts";
import { reachOf } from "../driver/preflight.ts";
import type { Runner } from "../driver/runner.ts";

const FAILURES = ["model.retrying", "effect.failed", "step.failed", "run.failed"];

/** `seq` is that of a reply, or of a failure that a request led to. */
export async function requestAt(runner: Runner, runId: string, seq: number): Promise<RecordedRequest> {
  const stored = await runner.executions.read(await runner.find(runId));
  const entries = stored.entries as readonly Recorded[];
  const entry = entries[seq - 1];
  const log = new RequestLog(entries);
  const hasAsked = ({ type }: Recorded): boolean => type === "effect.asked" || type === "model.completed";
  // A provider tells of its retries before the call has ended.
  const asked = entry?.type === "model.retrying"
    ? entries.slice(seq - 2).find((each) => hasAsked(each) && each.key === entry.key)
    : entries.slice(0, seq).findLast((each) => hasAsked(each) && isInside(each.key, entry?.key ?? ""));
  const request = log.at(seq) ?? (FAILURES.includes(entry?.type) && asked && log.at(asked.seq));
  if (request) return request;
  throw new StoreError(`The run "${runId}" has no recorded model call at ${seq}.`, { code: "not_found" });
}

/** `seq` is that of a `step.started`. A step's input is not recorded, so the team must still fit the run. */
export async function stepInputsAt(runner: Runner, runId: string, seq: number): Promise<StepInputs> {
  const stored = await runner.executions.read(await runner.find(runId));
  const entry = stored.entries[seq - 1];
  if (entry?.type === "step.started") {
    const execution = await replayBefore(runner, stored, seq);
    const state = execution.undoable.get(entry.key)?.visit?.state;
    execution.discard();
    if (state) return { message: textOf(state.messages.at(-1)?.content ?? ""), variables: state.variables };
  }
  throw new StoreError(`The run "${runId}" has no step at ${seq} that the team still has.`, {
    code: "not_found",
  });
}

/** `seq` is that of a `step.started`. */
export async function stepOutputsAt(runner: Runner, runId: string, seq: number): Promise<StepOutputs> {
  const entries = await entriesOf(runner, runId);
  const { key } = entries[seq - 1] ?? {};
  const end = entries.findLast((entry) => entry.key === key && entry.type === "action.completed");
  if (end?.type !== "action.completed" || end.data.kind !== "step") {
    throw conflict(`The run "${runId}" has no function at ${seq} that has ended.`);
  }
  const { answer, variables = {}, patches = [] } = end.data.result as Changes;
  return { ...answer && { content: answer.content }, variables, patched: patches.map(([name]) => name) };
}

export async function entriesOf(runner: Runner, runId: string): Promise<readonly Recorded[]> {
  return await runner.store.entries((await runner.find(runId)).id) as Recorded[];
}

async function replayBefore(runner: Runner, { run, entries }: StoredRun, seq: number): Promise<Execution> {
  await reachOf(runner.team, runner.team.resolve(run.name));
  // A run that may be undone keeps each step's input.
  return await runner.executions.replay(
    { run, entries: entries.slice(0, seq - 1) },
    { undo: true },
    "to go on",
  );
}
