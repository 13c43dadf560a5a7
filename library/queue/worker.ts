import type { RunQueue } from "../../core/contracts/store.ts";
import { ConfigurationError, FrameworkEngineError, messageOf } from "../../core/errors.ts";
import type { Halt } from "../../core/run/execution.ts";
import { type Client, NOBODY } from "../runs/handle.ts";
import type { Runner } from "../runs/runner.ts";
import { Takeover } from "../runs/takeover.ts";

/** How a worker works. */
export interface WorkOptions {
  /** Runs at once. Default: 10. */
  readonly concurrency?: number;
  /** Stops the worker. It starts nothing more, and hands its runs back. */
  readonly signal?: AbortSignal;
  /** How long the calls in flight get to finish then, so that no tool is left in doubt. Default: 10,000. */
  readonly graceMs?: number;
}

/** After this many owners have died in a row, the run itself is the likely cause. */
const MOST_DEATHS = 5;

export async function work(runner: Runner, queue: RunQueue, options: WorkOptions): Promise<void> {
  const { concurrency = 10, graceMs = 10_000, signal } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new ConfigurationError(
      `A worker's concurrency must be a whole number from 1 up, not ${concurrency}.`,
    );
  }
  const stopped = AbortSignal.any([runner.closing, ...signal ? [signal] : []]);
  const taken = new Set<string>();
  let grace: ReturnType<typeof setTimeout> | undefined;

  async function handle(runId: string): Promise<void> {
    const client: Client = {
      ...NOBODY,
      accept(): void {
        taken.add(runId);
        if (stopped.aborted) runner.tenures.get(runId)?.handBack();
      },
    };
    try {
      await take(runner, runId, client);
    } catch (error) {
      runner.team.warn(`A worker cannot carry a run on, and will try again: ${messageOf(error)}`);
      throw error;
    } finally {
      if (!runner.tenures.get(runId)) taken.delete(runId);
    }
  }

  stopped.addEventListener("abort", () => {
    for (const runId of taken) runner.tenures.get(runId)?.handBack();
    grace = setTimeout(() => {
      for (const runId of taken) runner.tenures.get(runId)?.execution.halt({ status: "pending" });
    }, graceMs);
  });
  await queue.work(handle, concurrency, stopped).finally(() => clearTimeout(grace));
}

/** A job may be stale or come twice, so only the store says whether its run is due. */
async function take(runner: Runner, runId: string, client: Client): Promise<void> {
  const record = await runner.store.get(runId);
  const due = record?.status === "pending" || (record?.status === "running" && record.background);
  if (!record || !due) return;
  const takeover = new Takeover(runner, record, {}, client);
  const lease = await takeover.claim();
  if (lease) await takeover.carryOn(lease, takeover.record.attempts > MOST_DEATHS ? lost(runId) : undefined);
}

function lost(runId: string): Halt {
  const message =
    `The run "${runId}" has lost ${MOST_DEATHS} workers in a row, and may be what kills them. ` +
    "Find the cause, then resume it.";
  return { status: "failed", error: new FrameworkEngineError(message, { code: "worker_lost" }) };
}
