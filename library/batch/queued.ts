import type { RunRecord } from "../../core/contracts/store.ts";
import { failureOf } from "../../core/data/errors.ts";
import type { RunResult } from "../../core/data/result.ts";
import { ENDINGS } from "../../core/journal/entries.ts";
import { Notifier } from "../../core/util/notifier.ts";
import type { Queue } from "../api/queue.ts";
import { outlastOwner } from "../driver/drive.ts";
import { UNWATCHED } from "../driver/handle.ts";
import { parkedOn } from "../driver/status.ts";
import type { BatchBudget } from "./budget.ts";
import { ceilingOf } from "./item_run.ts";
import type { ItemExecutor, Job, Task } from "./job.ts";

const POLL_MS = 250;
const SHRINKING = 0.95;

/**
 * Leaves the items to workers. Those cannot share a budget, so each run gets a part of it as its own limit, held
 * here until the run ends. A run that needs more goes on with twice as much, and the next ones start with more.
 */
export function queueExecutor(job: Job, queue: Queue): ItemExecutor {
  const { runner, step, options, budget, signal } = job;
  const ceiling = ceilingOf(job);
  const evenShare = (budget?.leftUsd ?? 0) / job.concurrency;
  let share = evenShare;

  async function send(task: Task, limits = task.limits): Promise<RunResult | undefined> {
    const { runId, record, message, variables } = task;
    if (record) {
      await outlastOwner(runner, record, {
        ...UNWATCHED,
        get cancelled(): boolean {
          return signal.aborted;
        },
      }, true).catch(() => {});
      if (!signal.aborted) await queue.resume(runId, { limits });
    } else await queue.submit(step, message, { ...options, runId, variables, limits });
    return await outcomeOf(job, runId);
  }

  async function sendWithin(budget: BatchBudget, task: Task, wanted: number): Promise<RunResult | undefined> {
    const spent = task.spentUsd ?? 0;
    const { usd, settle } = await budget.hold(wanted, signal);
    const costUsd = Math.min(ceiling, spent + usd);
    let result: RunResult | undefined;
    try {
      result = await send(task, { ...task.limits, costUsd });
    } finally {
      settle((result?.usage.costUsd ?? spent) - spent);
    }
    if (!result || result.error?.limit !== "cost_usd" || costUsd === ceiling || signal.aborted) return result;
    const spentUsd = result.usage.costUsd!;
    task.onCost(spentUsd - spent);
    if (usd - (spentUsd - spent) >= budget.leftUsd) return { ...result, error: failureOf(budget.refuse()) };
    share = Math.max(share, 2 * usd);
    return await sendWithin(budget, { ...task, spentUsd, record: await runner.find(task.runId) }, 2 * usd);
  }

  return (task) => {
    const { record, runId } = task;
    if (record && (isQueued(record) || record.status === "waiting" || record.status === "completed")) {
      return outcomeOf(job, runId);
    }
    // Large shares let few runs go at once, so one costly item must not set them for good.
    share = Math.max(evenShare, share * SHRINKING);
    return budget ? sendWithin(budget, task, share) : send(task);
  };
}

/** Whether workers have the run, or will take it by themselves. */
export function isQueued({ status, background, result }: RunRecord): boolean {
  const isParked = status === "waiting" && parkedOn(result!) !== undefined;
  return background && (status === "pending" || status === "running" || isParked);
}

/** Waits until a run ends or waits, unless the batch is stopped first. */
export async function outcomeOf(
  { runner, signal }: Pick<Job, "runner" | "signal">,
  runId: string,
): Promise<RunResult | undefined> {
  const notifier = new Notifier();
  const unlisten = runner.events.listen(runId, (event) => {
    if (!event || ENDINGS.includes(event.type)) notifier.notify();
  });
  signal.addEventListener("abort", notifier.notify);
  try {
    for (; !signal.aborted; await notifier.sleep(POLL_MS)) {
      const record = await runner.find(runId);
      if (record.result && !isQueued(record)) return record.result;
    }
  } finally {
    unlisten();
    signal.removeEventListener("abort", notifier.notify);
  }
}
