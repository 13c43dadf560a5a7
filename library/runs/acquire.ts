import type { RunRecord } from "../../core/contracts/store.ts";
import { blame, StoreError } from "../../core/data/errors.ts";
import { toEvent } from "../../core/engine/entries.ts";
import type { Execution, Halt } from "../../core/engine/execution.ts";
import { withWholeResults } from "../../core/engine/summary.ts";
import { sleep } from "../../core/util/time.ts";
import { definedLimits } from "./create_run.ts";
import type { ExecuteOptions } from "./executions.ts";
import { cancellation, type Client, type Ending } from "./handle.ts";
import type { Runner } from "./runner.ts";
import { isOwned } from "./status.ts";

/** What someone wants of a stored run. */
export interface Intent {
  readonly options: ExecuteOptions;
  readonly client: Client;
  /** Its machines, where they have been replayed already. That comes before the claim, so a misfit changes nothing. */
  readonly execution?: Execution;
  /** Looks at the run before each try to claim it. It gives an ending, or throws, where there is nothing to claim. */
  look(record: RunRecord): Ending | undefined | Promise<Ending | undefined>;
  /** How to end the run, where that is all that it is claimed for, whether or not the team still fits. */
  halt?(claimed: RunRecord): Halt | undefined;
}

const POLL_MS = 100;

/** Waits until a stored run has no owner, claims it, and carries it on. */
export async function acquire(runner: Runner, first: RunRecord, intent: Intent): Promise<Ending> {
  const { store, leaseMs, executions } = runner;
  const { options, client } = intent;
  const lease = runner.newLease(first.id);
  let claimed: RunRecord | undefined;
  try {
    for (let record = first; !claimed; record = claimed ?? await nextLook(runner, record.id, client)) {
      const ending = await intent.look(record);
      if (ending) return ending;
      // The claim fails where the status is no longer the one that was looked at.
      if (!isOwned(record)) claimed = await store.claim(lease, leaseMs, record.status);
    }
  } finally {
    if (!claimed && intent.execution) executions.release(intent.execution);
  }

  // The run is ours by now, so it must be ended properly even where it cannot go on.
  let halt = intent.halt?.(claimed);
  let execution = intent.execution;
  try {
    if (execution && !await executions.isAtHead(execution)) execution = void execution.discard();
    if (!halt) execution ??= await executions.restore(claimed, options);
  } catch (cause) {
    // Once its lease has run out, a worker whose store is well again takes it.
    if (claimed.background && cause instanceof StoreError && cause.code === "store_failed" && cause.cause) {
      throw cause;
    }
    halt = { status: "failed", error: blame(`Resuming "${claimed.name}"`, cause) };
  }
  execution ??= await executions.salvage(claimed, options);
  const limits = definedLimits(options.limits);
  const resumption = {
    ...limits && { limits },
    ...execution.isToBeUndone && !halt && { undo: true as const },
  };
  return await runner.hold(execution, lease, {
    background: claimed.background,
    resumption,
    halt,
    budget: options.budget,
  }, client);
}

/** The ending that another owner left, after those of its events that come later than `seq`. Default: the last. */
export async function storedEnding(
  { store, events }: Runner,
  { id, result }: RunRecord,
  client: Client,
  seq?: number,
): Promise<Ending> {
  const entries = withWholeResults(await store.entries(id));
  for (const entry of entries.slice(seq ?? -1)) {
    const event = toEvent(id, entry);
    if (event) events.tell(client, event);
  }
  return { result: result! };
}

/** Waits a little for another owner, and reads the run again. */
export async function nextLook(runner: Runner, runId: string, client: Client): Promise<RunRecord> {
  const held = runner.leases.get(runId);
  await Promise.race([sleep(POLL_MS), ...held ? [held.run()] : []]);
  if (client.cancelled) throw cancellation().error;
  return await runner.find(runId);
}
