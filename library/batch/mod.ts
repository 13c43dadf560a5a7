import { setMaxListeners } from "node:events";
import { dirname } from "node:path";
import { ConfigurationError } from "../../core/data/errors.ts";
import { Projection } from "../../core/journal/projection.ts";
import { addUsage } from "../../core/journal/usage.ts";
import type { Step } from "../../core/team/definition.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { BatchInput, BatchOptions, BatchProgress } from "../api/batch.ts";
import type { Queue } from "../api/queue.ts";
import type { Runner } from "../driver/runner.ts";
import { BatchBudget } from "./budget.ts";
import type { Job } from "./job.ts";
import { Ledger } from "./ledger.ts";
import { localExecutor } from "./local.ts";
import { adoptOutput, checkOutput, writeOutput } from "./output.ts";
import { Pass } from "./pass.ts";
import { isQueued, outcomeOf, queueExecutor } from "./queued.ts";
import { stage } from "./staging.ts";

/** The parts of a Troupe that a batch uses. */
export interface Host {
  readonly runner: Runner;
  readonly queue: Queue;
  /** The folder that files start from, for items that are given in code. */
  readonly dir: string;
}

/** Checks all the items, runs those that have not completed, and writes the output, even where it is stopped. */
export async function runBatch(
  host: Host,
  step: Step,
  input: BatchInput,
  options: BatchOptions,
): Promise<BatchProgress> {
  const { out, budgetUsd, queue, onProgress } = options ?? {};
  await checkOutput(out);
  const plan = await planOf(host.runner, step, options);
  const dir = typeof input === "string" ? dirname(input) : host.dir;
  const ledger = new Ledger(out);
  try {
    await adoptOutput(ledger, out);
    await stage(ledger, {
      input,
      dir,
      team: host.runner.team,
      step,
      user: options.user,
      signal: plan.signal,
    });
    await recount(ledger, plan, Boolean(queue) && budgetUsd !== undefined);
    const budget = budgetUsd === undefined ? undefined : new BatchBudget(budgetUsd, ledger.totals().costUsd);
    const job = { ...plan, budget };
    const execute = queue ? queueExecutor(job, host.queue) : localExecutor(job);
    const pass = new Pass(job, { ledger, execute, dir, onProgress });
    await pass.run().finally(() => writeOutput(ledger, out, (entry) => pass.wireOf(entry)));
    return pass.progress;
  } finally {
    ledger.close();
  }
}

/** Refuses now what would fail every item alike. */
async function planOf(runner: Runner, step: Step, given: BatchOptions): Promise<Omit<Job, "budget">> {
  const { queue, concurrency = queue ? 100 : 8, budgetUsd, limits, model, tools, user, labels } = given;
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new ConfigurationError(
      `A batch's concurrency must be a whole number from 1 up, not ${concurrency}.`,
    );
  }
  if (budgetUsd !== undefined && !(Number.isFinite(budgetUsd) && budgetUsd > 0)) {
    throw new ConfigurationError(`A batch's budget must be a number of dollars above 0, not ${budgetUsd}.`);
  }
  const options = { limits, model, tools, user, labels, priority: given.priority ?? -1 };
  const budget = budgetUsd === undefined ? undefined : new BatchBudget(budgetUsd, 0);
  await runner.draft("batch", queue ? nameOf(step) : step, {
    ...options,
    message: "",
    budget,
    variablesUnknown: true,
  });
  const signal = AbortSignal.any([runner.closing, ...given.signal ? [given.signal] : []]);
  setMaxListeners(0, signal);
  return { runner, step, options, concurrency, signal };
}

/**
 * Counts what runs have cost while no batch was watching: just before a crash, with a worker, or after an answer.
 * With `settled`, it first lets workers end the runs that still hold a part of the budget.
 */
async function recount(ledger: Ledger, job: Pick<Job, "runner" | "signal">, settled: boolean): Promise<void> {
  const { store } = job.runner;
  for (const { key, runId } of ledger.openRuns()) {
    const record = await store.get(runId);
    if (!record) continue;
    if (settled && isQueued(record)) await outcomeOf(job, runId);
    const { usage, reserved } = new Projection(runId, await store.entries(runId));
    // The run's next owner charges it for the calls that were in flight.
    ledger.recount(key, [...reserved.values()].reduce((sum, call) => addUsage(sum, call, 0), usage).costUsd);
  }
}
