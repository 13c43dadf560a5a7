import type { RunRecord, TakenRun } from "../../core/contracts/store.ts";
import { FrameworkEngineError, ReplayDivergenceError, StoreError } from "../../core/data/errors.ts";
import type { Execution, Halt } from "../../core/engine/execution.ts";
import { takeUp } from "../driver/drive.ts";
import { type Leased, LeaseRenewer } from "../driver/lease_renewer.ts";
import type { Claim } from "../driver/leased_run.ts";
import type { Runner } from "../driver/runner.ts";

/** After this many owners have died in a row, the run itself is the likely cause. */
const MOST_DEATHS = 5;
/** Long enough for a rolling deploy to bring a worker whose config fits. */
const PATIENCE_MINUTES = 10;

/** `at` is a time just before the claim. */
export type Taken = TakenRun & { readonly at: number };

/** Readies the runs that a worker has taken, and returns to the queue those that it should leave to others. */
export class Intake {
  readonly #runner: Runner;
  readonly #report: (error: unknown) => void;
  /** A replay, or the runs before a suspect, may take longer than a lease. */
  readonly #leases: LeaseRenewer<Leased>;
  readonly #lackedSince = new Map<string, number>();

  constructor(runner: Runner, report: (error: unknown) => void) {
    this.#runner = runner;
    this.#report = report;
    this.#leases = new LeaseRenewer(runner.store, runner.leaseMs);
  }

  /** `turn` resolves to whether the run may start. It gives nothing where the run went back. */
  async admit(taken: Taken, turn: Promise<boolean>): Promise<Claim | undefined> {
    const { record, commands, at } = taken;
    let read = commands && { commands, at };
    const leased: Leased = {
      lease: { runId: record.id, owner: record.lease!.owner },
      background: true,
      commandsRead: record.commands,
      readCommands: () => read = undefined,
      // Its first write says so.
      lose: () => {},
    };
    this.#leases.add(leased);
    try {
      const claim = await turn ? await this.#ready(taken) : undefined;
      if (!claim) return void await this.giveBack(record);
      return { ...claim, read };
    } finally {
      this.#leases.remove(leased);
    }
  }

  /** Where this fails, the lease runs out. */
  async giveBack({ id, version }: RunRecord): Promise<void> {
    await this.#runner.store.update(id, { version, to: "returned" }).catch(this.#report);
  }

  async #ready(taken: TakenRun): Promise<Claim | undefined> {
    const { team, executions } = this.#runner;
    const { record, record: { id, name } } = taken;
    if (record.attempts > MOST_DEATHS) {
      return await takeUp(this.#runner, record, { options: {}, halt: () => lost(id) });
    }
    let execution: Execution | undefined;
    let misfit: unknown;
    try {
      execution = await executions.restore(record, {}, taken);
    } catch (error) {
      misfit = error;
    }
    // A run that has not begun is left to a worker that has its name. One that has may have outlived it.
    const isLacked = !team.find(name) && (execution?.journal.entries.length ?? 0) <= 1;
    const leaves = isLacked
      ? this.#leavesToOthers(name, `This worker lacks "${name}".`)
      : misfit instanceof ReplayDivergenceError &&
        this.#leavesToOthers(`run ${id}`, `This worker's "${name}" does not fit the record of some runs.`);
    if (leaves) return void (execution && executions.release(execution));
    this.#lackedSince.delete(`run ${id}`);
    // A run that cannot go on fails with the reason.
    return await takeUp(this.#runner, record, { options: {}, execution });
  }

  /** It does, until it seems that no other worker will come. */
  #leavesToOthers(subject: string, why: string): boolean {
    const since = this.#lackedSince.get(subject) ?? Date.now();
    this.#lackedSince.set(subject, since);
    if (Date.now() - since >= PATIENCE_MINUTES * 60_000) return false;
    const message = `${why} It leaves those runs to others for ${PATIENCE_MINUTES} minutes, then fails them.`;
    this.#report(new StoreError(message, { code: "not_found" }));
    return true;
  }
}

function lost(runId: string): Halt {
  const message =
    `The run "${runId}" has lost ${MOST_DEATHS} workers in a row, and may be what kills them. ` +
    "Find the cause, then resume it.";
  return { status: "failed", error: new FrameworkEngineError(message, { code: "worker_lost" }) };
}
