import type { RunRecord } from "../../core/contracts/store.ts";
import { StoreError, TroupeError } from "../../core/data/errors.ts";
import type { RunStatus } from "../../core/data/result.ts";
import type { Execution } from "../../core/engine/execution.ts";
import { divergence } from "../../core/engine/replay.ts";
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
    await reachOf(team, team.resolve(name));
    execution = await executions.replay(await executions.read(record), {}, "to go on");
    const reviews = await reviewsOf(execution);
    const reason = reviews.map(({ reason }) => reason).join(" ") || null;
    return { runId, name, status, fits: reviews.every(({ fits }) => fits), reason };
  } catch (error) {
    const isAboutTheRun = error instanceof TroupeError && !(error instanceof StoreError && error.cause);
    if (!isAboutTheRun) throw error;
    return { runId, name, status, fits: false, reason: team.secrets.redact(error.message) };
  } finally {
    execution?.discard();
  }
}

async function reviewsOf(execution: Execution): Promise<Review[]> {
  const { journal: { projection }, dispatcher, end } = execution;
  const reviews: Review[] = [];
  for (const [key, { started, waiting }] of projection.effects) {
    if (!waiting && !(started && projection.actions.at(key)?.safety === "unsafe")) continue;
    const effect = execution.effectAt(key);
    if (!effect && !dispatcher.withdrawn.has(key)) {
      throw end?.error ?? divergence(dispatcher, `${waiting ? "waits at" : "has started"} ${key}`);
    }
    const review = waiting && await effect?.review?.(waiting.wait, key);
    if (review) reviews.push(review);
  }
  return reviews;
}
