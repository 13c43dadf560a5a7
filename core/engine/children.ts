import type { Step } from "../contracts/step.ts";
import { errorFrom, NotDoneError, WorkflowExecutionError } from "../data/errors.ts";
import { hasEnded, type RunResult } from "../data/result.ts";
import { isFromSession } from "../journal/actions.ts";
import { type Completed, completed, type Parentage } from "../journal/entries.ts";
import type { Definition } from "../team/definition.ts";
import { nameOf } from "../team/steps.ts";
import { marksOfAnswer } from "../team/verdict.ts";
import type { Json } from "../util/json.ts";
import type { Effect, WaitEntry } from "./request.ts";
import type { ChildInput, RunContext, Scope } from "./scope.ts";
import { SharedValue } from "./shared_value.ts";
import { answeredWaits, waitFor, type WaitInit } from "./waits.ts";

/** Thrown by Troupe's own tools that have done nothing yet. They run again once the wait has ended. */
export class WaitRequired extends Error {
  readonly wait: WaitInit;

  constructor(wait: WaitInit) {
    super(`It waits for a ${wait.kind}.`);
    this.wait = wait;
  }
}

/** Starts a child run. Its id is the action's idempotency key, so it is started once through any crash. */
export async function startChild(
  scope: Scope,
  id: string,
  step: Step,
  input: ChildInput,
): Promise<void> {
  const { run, inherited: { callers, depth } } = scope;
  if (depth >= run.limits.maxDepth) {
    throw new NotDoneError(`Starting "${nameOf(step)}" would pass the max_depth of ${run.limits.maxDepth}.`);
  }
  if (run.team.settings.policies?.some((policy) => "atMost" in policy)) {
    await callsOfFamily(run).update((calls) => ({ ...calls, ...ownCalls(run) }));
  }
  await run.journal.append(scope, { type: "effect.spawned", data: { runId: id } });
  await run.owner.others.start(id, step, input, {
    runId: run.id,
    seq: run.journal.entries.length,
    ...rootOf(run),
    callers,
    depth: depth + 1,
  });
}

/** The tools that a run, its ancestors and their children have called, by idempotency key. `at_most` counts them all. */
export function callsOfFamily(run: RunContext): SharedValue<Record<string, string>> {
  const { rootId, rootCreatedAt } = rootOf(run);
  return new SharedValue(run.store, `calls:${rootCreatedAt}:${rootId}`);
}

function ownCalls({ journal: { projection: { actions } } }: RunContext): Record<string, string> {
  const calls = actions.all().filter((record) =>
    record.kind === "tool" && record.status !== "not_done" && !isFromSession(record)
  );
  return Object.fromEntries(calls.map((record) => [actions.idempotencyKeyOf(record), record.name]));
}

function rootOf(
  { id, createdAt, input: { parent } }: RunContext,
): Pick<Parentage, "rootId" | "rootCreatedAt"> {
  return { rootId: parent?.rootId ?? id, rootCreatedAt: parent?.rootCreatedAt ?? createdAt };
}

/** The results of child runs, or else the wait for the first that has not ended. */
export async function childResults(scope: Scope, ids: readonly string[]): Promise<RunResult[] | WaitInit> {
  const results: RunResult[] = [];
  for (const id of ids) {
    const record = await scope.run.store.get(id);
    // One that is not there was never started, or has been pruned.
    if (!record) continue;
    if (!hasEnded(record)) return { kind: "child", tool: record.name, childId: id };
    results.push(record.result!);
  }
  return results;
}

/** Waits until child runs have ended, however they do. */
export function childrenEffect(scope: Scope, ids: readonly string[]): Effect<Completed<null>> {
  return {
    async perform(): Promise<Completed<null> | WaitEntry> {
      const results = await childResults(scope, ids);
      return Array.isArray(results) ? completed(null) : waitFor(scope, results);
    },
  };
}

/** Waits for a child run's output. A child that an outage or a limit has stopped is resumed once, as its parent is. */
export function childOutputEffect(
  scope: Scope,
  id: string,
  definition: Definition,
  toOutput: (result: RunResult) => Json,
): Effect<Completed<{ value: Json }>> {
  return {
    async perform(): Promise<Completed<{ value: Json }> | WaitEntry> {
      const { run } = scope;
      await run.journal.flush();
      const isRetry = run.journal.projection.retried.has(scope.key) && !answeredWaits(scope).length;
      if (isRetry) await run.owner.others.resume(id);
      const results = await childResults(scope, [id]);
      if (!Array.isArray(results)) return waitFor(scope, results);
      if (!results.length) throw new WorkflowExecutionError(`The child run ${id} is no longer in the store.`);
      const [{ error }] = results;
      scope.mark(marksOfAnswer(definition, results[0]));
      if (!error) return completed({ value: toOutput(results[0]) });
      // A child's cancel is no cancel of its parent.
      const code = error.code === "cancelled" ? "step_failed" : error.code;
      throw errorFrom({ ...error, code, message: `The child run ${id} did not complete. ${error.message}` });
    },
  };
}
