import type { RunChange, RunRecord } from "../../core/contracts/store.ts";
import { blame, conflict, isStoreAway } from "../../core/data/errors.ts";
import type { Execution } from "../../core/engine/execution.ts";
import type { Halt } from "../../core/engine/scope.ts";
import { toEvent } from "../../core/journal/event_view.ts";
import { withWholeResults } from "../../core/journal/projection.ts";
import { sleep } from "../../core/util/time.ts";
import type { ExecuteOptions } from "./executions.ts";
import { cancellation, type Client, type Ending } from "./handle.ts";
import type { Claim } from "./leased_run.ts";
import { resultSoFar } from "./result_so_far.ts";
import type { Runner } from "./runner.ts";
import { isOwned } from "./status.ts";

/** What the store has taken. */
export interface Submission {
  readonly runId: string;
  readonly claim?: Claim;
  /** The events after this `seq` are news to the sender. Default: the last. */
  readonly seq?: number;
  /** There is nothing to carry on, or to wait for. */
  readonly isDone?: boolean;
}

export interface ClaimOptions extends Pick<RunChange, "command" | "alias" | "audit"> {
  readonly options: ExecuteOptions;
  /** Its machines, where they have been replayed already. That comes before the claim, so a misfit changes nothing. */
  readonly execution?: Execution;
  /** How to end the run, where that is all that it is claimed for, whether or not the team still fits. */
  halt?(claimed: RunRecord): Halt | undefined;
}

const POLL_MS = 100;

/** Carries a run on until it ends or waits, or follows the process that does. */
export async function drive(
  runner: Runner,
  { runId, claim, seq, isDone }: Submission,
  options: ExecuteOptions,
  client: Client,
): Promise<Ending> {
  if (claim) return await runner.hold(claim, options, client);
  client.accept(runId);
  for (let record = await runner.find(runId);; record = await nextRecord(runner, runId, client)) {
    const isUnderWay = record.status === "pending" || record.status === "running";
    if (!isUnderWay) return await storedEnding(runner, record, client, seq);
    if (isDone) return { result: await resultSoFar(runner.store, record) };
    if (isOwned(record)) continue;
    const execution = await runner.executions.restore(record, options);
    const claimed = await claimRun(runner, record, { options, execution });
    if (typeof claimed !== "string") return await runner.hold(claimed, options, client);
  }
}

/** Claims a run, unless it is no longer as `record` has it. A command goes in with the claim, or not at all. */
export async function claimRun(
  runner: Runner,
  record: RunRecord,
  { command, alias, audit, ...how }: ClaimOptions,
): Promise<Claim | "stale" | "repeated"> {
  const { execution: replayed } = how;
  const { store, leaseMs, executions } = runner;
  const lease = runner.newLease(record.id);
  const to = { owner: lease.owner, ttlMs: leaseMs };
  let claimed: RunRecord | "stale" | "repeated" | undefined;
  try {
    claimed = await store.update(record.id, { version: record.version, command, alias, audit, to });
  } finally {
    if (replayed && typeof claimed !== "object") executions.release(replayed);
  }
  if (typeof claimed === "string") return claimed;
  return await takeUp(runner, claimed, how, record.status === "running");
}

/** Readies a run that this process has claimed. It is ours, so it must be ended properly even where it cannot go on. */
export async function takeUp(
  { executions }: Runner,
  claimed: RunRecord,
  { options, execution: replayed, halt: haltOf }: Omit<ClaimOptions, "command" | "alias">,
  wasReplayedUnderAnOwner = false,
): Promise<Claim> {
  let halt = haltOf?.(claimed);
  let execution = replayed;
  try {
    // An owner that was taken for dead may have written since.
    if (execution && wasReplayedUnderAnOwner && !await executions.isAtHead(execution)) {
      execution = void execution.discard();
    }
    if (!halt) {
      execution ??= await executions.restore(claimed, options);
      await execution.learnOfLaterDoubts();
    }
  } catch (cause) {
    // Once its lease has run out, a worker whose store is well again takes it.
    if (claimed.background && isStoreAway(cause)) throw cause;
    halt = { status: "failed", error: blame(`Resuming "${claimed.name}"`, cause) };
  }
  execution ??= await executions.salvage(claimed, options);
  const { id: runId, lease, background, priority } = claimed;
  return { lease: { runId, owner: lease!.owner }, execution, background, priority, halt };
}

/** Waits until a run has no owner. A live owner gives itself away by renewing its lease, and that is a `conflict`. */
export async function outlastOwner(
  runner: Runner,
  first: RunRecord,
  client: Client,
  patient = false,
): Promise<RunRecord> {
  let record = first;
  for (; isOwned(record); record = await nextRecord(runner, record.id, client)) {
    const isAlive = runner.leases.get(record.id) || record.lease!.expiresAt !== first.lease!.expiresAt;
    if (isAlive && !patient) {
      throw conflict(`The run "${record.id}" is running in a live process. Let it end, or cancel it.`);
    }
  }
  return record;
}

/** Waits a little for another owner, and reads the run again. */
export async function nextRecord(runner: Runner, runId: string, client: Client): Promise<RunRecord> {
  const held = runner.leases.get(runId);
  await Promise.race([sleep(POLL_MS), ...held ? [held.run()] : []]);
  if (client.cancelled) throw cancellation().error;
  return await runner.find(runId);
}

/** The ending that another owner left, after those of its events that come later than `seq`. */
async function storedEnding(
  { store, events }: Runner,
  { id, result }: RunRecord,
  client: Client,
  seq: number | undefined,
): Promise<Ending> {
  for (const entry of withWholeResults(id, await store.entries(id)).slice(seq ?? -1)) {
    const event = toEvent(id, entry);
    if (event) events.tell(client, event);
  }
  return { result: result! };
}
