import type { RunQueue, RunRecord } from "../../core/contracts/store.ts";
import { ConfigurationError, FrameworkEngineError, messageOf, StoreError } from "../../core/data/errors.ts";
import type { Halt } from "../../core/engine/execution.ts";
import { LONGEST_DELAY_MS } from "../../core/util/time.ts";
import { NOBODY } from "../runs/handle.ts";
import type { Runner } from "../runs/runner.ts";
import { isOwned, Takeover } from "../runs/takeover.ts";
import type { LeasedRun } from "../runs/leased_run.ts";
import { Quarantine } from "./quarantine.ts";

/** How a worker works. */
export interface WorkOptions {
  /** Runs at once. Default: 10. */
  readonly concurrency?: number;
  /** Stops the worker. It starts nothing more, and hands its runs back. */
  readonly signal?: AbortSignal;
  /** How long the calls in flight get to finish then, so that no tool is left in doubt. Default: 10,000. */
  readonly graceMs?: number;
}

/** After this many owners have died in a row, a run goes on alone, so that no other shares its next death. */
const SUSPECT_DEATHS = 2;
/** After this many, the run itself is the likely cause. */
const MOST_DEATHS = 5;
/** Long enough for a rolling deploy to bring a worker that has a new agent. */
const PATIENCE_MINUTES = 10;

export async function work(runner: Runner, queue: RunQueue, options: WorkOptions): Promise<void> {
  const { concurrency = 10, graceMs = 10_000, signal } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new ConfigurationError(
      `A worker's concurrency must be a whole number from 1 up, not ${concurrency}.`,
    );
  }
  if (!(graceMs >= 0)) throw new ConfigurationError(`A worker's graceMs must be 0 or more, not ${graceMs}.`);
  const stopped = AbortSignal.any([runner.closing, ...signal ? [signal] : []]);
  const quarantine = new Quarantine();
  const held = new Set<LeasedRun>();
  const lackedSince = new Map<string, number>();
  let grace: ReturnType<typeof setTimeout> | undefined;

  /** A job may be stale or come twice, so only the store says whether its run is due. */
  async function handle(runId: string): Promise<void> {
    const record = await runner.store.get(runId);
    if (!record || !isDue(record)) return;
    if (!runner.team.find(record.name)) leaveToOthers(record.name);
    await quarantine.admit(record.attempts >= SUSPECT_DEATHS, () => take(record));
  }

  /** Throws, which has the run delivered again, until it seems that no other worker will come. */
  function leaveToOthers(name: string): void {
    const since = lackedSince.get(name) ?? Date.now();
    lackedSince.set(name, since);
    if (Date.now() - since >= PATIENCE_MINUTES * 60_000) return;
    throw new StoreError(
      `This worker lacks "${name}". It leaves those runs to others for ${PATIENCE_MINUTES} minutes, then fails them.`,
      { code: "not_found" },
    );
  }

  async function take(record: RunRecord): Promise<void> {
    stopped.throwIfAborted();
    let tenure: LeasedRun | undefined;
    const takeover = new Takeover(runner, record, {}, {
      ...NOBODY,
      accept(): void {
        held.add(tenure = runner.tenures.get(record.id)!);
        if (stopped.aborted) tenure.handBack();
      },
    });
    const lease = await takeover.claim();
    if (!lease) return;
    const halt = takeover.record.attempts > MOST_DEATHS ? lost(record.id) : undefined;
    await takeover.carryOn(lease, halt).finally(() => held.delete(tenure!));
  }

  function stop(): void {
    for (const tenure of held) tenure.handBack();
    grace = setTimeout(() => {
      for (const { execution } of held) execution.halt({ status: "pending" });
    }, Math.min(graceMs, LONGEST_DELAY_MS));
  }

  function report(error: unknown): void {
    if (!stopped.aborted) runner.team.warn(`${messageOf(error)} The worker will keep trying.`);
  }

  stopped.addEventListener("abort", stop);
  try {
    await queue.work(handle, concurrency, stopped, report);
  } finally {
    stopped.removeEventListener("abort", stop);
    clearTimeout(grace);
  }
}

function isDue(record: RunRecord): boolean {
  const { status, background } = record;
  return status === "pending" || (status === "running" && background && !isOwned(record));
}

function lost(runId: string): Halt {
  const message =
    `The run "${runId}" has lost ${MOST_DEATHS} workers in a row, and may be what kills them. ` +
    "Find the cause, then resume it.";
  return { status: "failed", error: new FrameworkEngineError(message, { code: "worker_lost" }) };
}
