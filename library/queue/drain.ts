import { ConfigurationError } from "../../core/data/errors.ts";
import { queueStats } from "../../core/engine/queue_stats.ts";
import { LONGEST_DELAY_MS } from "../../core/util/time.ts";
import type { Drained, DrainOptions } from "../api/queue.ts";
import type { Runner } from "../driver/runner.ts";
import type { Submit } from "./schedules.ts";
import { Worker } from "./worker.ts";

/** A worker that is stopped after two thirds of the time, with the last third as its grace. */
export async function drain(runner: Runner, submit: Submit, options: DrainOptions): Promise<Drained> {
  const { timeoutMs = Infinity, concurrency, signal } = options;
  if (!(typeof timeoutMs === "number" && timeoutMs > 0)) {
    throw new ConfigurationError(`A drain's timeoutMs must be a number above 0, not ${timeoutMs}.`);
  }
  const endsAt = Date.now() + timeoutMs;
  const late = new AbortController();
  const worker = new Worker(runner, {
    concurrency,
    graceMs: timeoutMs === Infinity ? undefined : timeoutMs / 3,
    signal: AbortSignal.any([late.signal, ...signal ? [signal] : []]),
  });
  const timer = setTimeout(() => late.abort(), Math.min(timeoutMs * 2 / 3, LONGEST_DELAY_MS));
  const worked = await worker.drain(submit).finally(() => clearTimeout(timer));
  await runner.notices.settle(endsAt - Date.now());
  return { worked, remaining: (await queueStats(runner.store)).pending };
}
