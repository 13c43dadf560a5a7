import type { RunRecord } from "../../core/contracts/store.ts";
import {
  ConfigurationError,
  FrameworkEngineError,
  messageOf,
  ReplayDivergenceError,
  StoreError,
} from "../../core/data/errors.ts";
import type { Execution, Halt } from "../../core/engine/execution.ts";
import { stayListed } from "../../core/engine/presence.ts";
import { LONGEST_DELAY_MS } from "../../core/util/time.ts";
import type { WorkOptions } from "../api/queue.ts";
import { claimRun } from "../driver/drive.ts";
import { type Held, UNWATCHED } from "../driver/handle.ts";
import type { Runner } from "../driver/runner.ts";
import { isInterrupted } from "../driver/status.ts";
import { fireTimers } from "./due_timers.ts";
import { describeWorker } from "./identity.ts";
import { Quarantine } from "./quarantine.ts";
import type { Submit } from "./schedules.ts";

/** After this many owners have died in a row, a run goes on alone, so that no other shares its next death. */
const SUSPECT_DEATHS = 2;
/** After this many, the run itself is the likely cause. */
const MOST_DEATHS = 5;
/** Long enough for a rolling deploy to bring a worker whose config fits. */
const PATIENCE_MINUTES = 10;

/** `submit` queues the runs that its schedules start. */
export async function work(runner: Runner, submit: Submit, options: WorkOptions): Promise<void> {
  const { concurrency = 10, graceMs = 10_000, signal } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new ConfigurationError(
      `A worker's concurrency must be a whole number from 1 up, not ${concurrency}.`,
    );
  }
  if (!(graceMs >= 0)) throw new ConfigurationError(`A worker's graceMs must be 0 or more, not ${graceMs}.`);
  const stopped = AbortSignal.any([runner.closing, ...signal ? [signal] : []]);
  const quarantine = new Quarantine();
  const held = new Set<Held>();
  const lackedSince = new Map<string, number>();
  let grace: ReturnType<typeof setTimeout> | undefined;

  /** A job may be stale or come twice, so only the store says whether its run is due. */
  async function handle(runId: string): Promise<void> {
    const record = await runner.store.get(runId);
    if (!record || !isDue(record)) return;
    const { name } = record;
    if (!runner.team.find(name) && !await fitsRecordedRoute(record)) {
      leaveToOthers(name, `This worker lacks "${name}".`);
    }
    await quarantine.admit(record.attempts >= SUSPECT_DEATHS, () => take(record));
  }

  /** A run that has not begun is left to a worker that has its name. One that has may have outlived it. */
  async function fitsRecordedRoute(record: RunRecord): Promise<boolean> {
    const execution = await runner.executions.restore(record, {}).catch(() => undefined);
    if (execution) runner.executions.release(execution);
    return execution !== undefined && execution.journal.entries.length > 1;
  }

  /** Throws, which has the run delivered again, until it seems that no other worker will come. */
  function leaveToOthers(subject: string, why: string): void {
    const since = lackedSince.get(subject) ?? Date.now();
    lackedSince.set(subject, since);
    if (Date.now() - since >= PATIENCE_MINUTES * 60_000) return;
    const message = `${why} It leaves those runs to others for ${PATIENCE_MINUTES} minutes, then fails them.`;
    throw new StoreError(message, { code: "not_found" });
  }

  /** A run that cannot go on for any other reason is claimed all the same, and fails with that reason. */
  function replayIfItFits(record: RunRecord): Promise<Execution | undefined> | undefined {
    // Replaying it may be what has killed the others, and only a claim counts that.
    if (record.attempts >= SUSPECT_DEATHS) return undefined;
    return runner.executions.restore(record, {}).catch((error) => {
      if (!(error instanceof ReplayDivergenceError)) return undefined;
      leaveToOthers(
        `run ${record.id}`,
        `This worker's "${record.name}" does not fit the record of some runs.`,
      );
      return void lackedSince.delete(`run ${record.id}`);
    });
  }

  async function take(record: RunRecord): Promise<void> {
    stopped.throwIfAborted();
    const claim = await claimRun(runner, record, {
      options: {},
      execution: await replayIfItFits(record),
      halt: ({ id, attempts }) => attempts > MOST_DEATHS ? lost(id) : undefined,
    });
    // Another process has done something with the run.
    if (typeof claim === "string") return;
    let run: Held | undefined;
    const accept = (_runId: string, claimed?: Held): void => {
      held.add(run = claimed!);
      if (stopped.aborted) run.handBack("when idle");
    };
    await runner.hold(claim, {}, { ...UNWATCHED, accept }).finally(() => held.delete(run!));
  }

  function stop(): void {
    for (const run of held) run.handBack("when idle");
    grace = setTimeout(() => {
      for (const run of held) run.handBack("now");
    }, Math.min(graceMs, LONGEST_DELAY_MS));
  }

  async function runSchedules(): Promise<void> {
    const { schedules = [] } = runner.team.settings;
    if (!schedules.length) return;
    const { runSchedule } = await import("./schedules.ts");
    await Promise.all(schedules.map((schedule) => runSchedule(runner, schedule, submit, stopped, report)));
  }

  function report(error: unknown): void {
    if (!stopped.aborted) runner.team.warn(`${messageOf(error)} The worker will keep trying.`);
  }

  stopped.addEventListener("abort", stop);
  try {
    await Promise.all([
      runner.store.coordinator.work(handle, concurrency, stopped, report),
      fireTimers(runner, stopped, report),
      runSchedules(),
      stayListed(runner.store, describeWorker(concurrency), stopped),
    ]);
  } finally {
    stopped.removeEventListener("abort", stop);
    clearTimeout(grace);
  }
}

function isDue(record: RunRecord): boolean {
  return record.status === "pending" || (record.background && isInterrupted(record));
}

function lost(runId: string): Halt {
  const message =
    `The run "${runId}" has lost ${MOST_DEATHS} workers in a row, and may be what kills them. ` +
    "Find the cause, then resume it.";
  return { status: "failed", error: new FrameworkEngineError(message, { code: "worker_lost" }) };
}
