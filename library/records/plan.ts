import type { RunRecord } from "../../core/contracts/store.ts";
import { StoreError, TroupeError } from "../../core/data/errors.ts";
import type { RunStatus } from "../../core/data/result.ts";
import type { Execution } from "../../core/engine/execution.ts";
import type { Review } from "../../core/engine/request.ts";
import { yieldToEventLoop } from "../../core/util/time.ts";
import type { RunFit } from "../api/runs.ts";
import { reachOf } from "../driver/preflight.ts";
import type { Runner } from "../driver/runner.ts";

/** In the order in which a run mostly passes through them, so that one which moves on meanwhile is still met. */
const UNFINISHED: readonly RunStatus[] = ["pending", "running", "waiting"];
const PAGE = 500;

export async function plan(runner: Runner): Promise<{ runs: RunFit[] }> {
  const runs = new Map<string, RunFit>();
  for (const status of UNFINISHED) {
    let page = await runner.store.list({ status, limit: PAGE });
    while (page.length) {
      for (const record of page) runs.set(record.id, await fitOf(runner, record));
      page = await runner.store.list({ status, limit: PAGE, after: page.at(-1)!.id });
    }
  }
  return { runs: [...runs.values()] };
}

async function fitOf({ team, executions }: Runner, record: RunRecord): Promise<RunFit> {
  const { id: runId, name, status } = record;
  let execution: Execution | undefined;
  await yieldToEventLoop();
  try {
    const stored = await executions.read(record);
    execution = await executions.onFittingRoute(stored, {}, async (options) => {
      await reachOf(options.team, options.team.resolve(name));
      return await executions.replay(stored, options, "to go on");
    });
    const version = execution.team === team ? "current" : "recorded";
    const reviews = await reviewsOf(execution);
    const reason = reviews.map(({ reason }) => reason).join(" ") || null;
    return { runId, name, status, version, fits: reviews.every(({ fits }) => fits), reason };
  } catch (error) {
    const isAboutTheRun = error instanceof TroupeError && !(error instanceof StoreError && error.cause);
    if (!isAboutTheRun) throw error;
    return {
      runId,
      name,
      status,
      version: "current",
      fits: false,
      reason: team.secrets.redact(error.message),
    };
  } finally {
    execution?.discard();
  }
}

async function reviewsOf(execution: Execution): Promise<Review[]> {
  const reviews: Review[] = [];
  for (const { key, wait } of execution.journal.projection.waits.values()) {
    const effect = execution.effectAt(key);
    if (!effect && execution.end?.error) throw execution.end.error;
    const review = await effect?.review?.(wait, key);
    if (review) reviews.push(review);
  }
  return reviews;
}
