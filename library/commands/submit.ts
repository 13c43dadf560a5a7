import type { Command } from "../../core/contracts/command.ts";
import type { AuditEntry, RunRecord } from "../../core/contracts/store.ts";
import type { Execution } from "../../core/engine/execution.ts";
import { claimRun, drive, type Submission } from "../driver/drive.ts";
import type { ExecuteOptions } from "../driver/executions.ts";
import type { Client, RunHandle } from "../driver/handle.ts";
import type { Runner } from "../driver/runner.ts";
import type { KeyOptions } from "../api/options.ts";
import { isOwned } from "../driver/status.ts";

/** Who asks something of a run. With a client, this process carries the run on. Without one, the workers do. */
export interface Sender {
  readonly options: ExecuteOptions & KeyOptions;
  readonly client?: Client;
}

/** One thing to ask of a stored run. Nothing is stored unless the run is still as these have seen it. */
export interface Verb {
  /** A second id for the run, which makes the request that it came in count once. */
  readonly alias?: string;
  /** Throws where the run's state rules it out. It gives false where there is nothing to do. */
  admits(record: RunRecord): boolean | Promise<boolean>;
  /** Checks it against the run's machines. It gives nothing where there is nothing to do. */
  commandFor(execution: Execution, record: RunRecord): Command | undefined | Promise<Command | undefined>;
  /** What the audit keeps of the command that was just made. */
  auditOf?(record: RunRecord): AuditEntry | undefined;
  /** Called where the run has a command with that id already. It throws unless that is the same. */
  onRepeat?(command: Command): unknown;
}

/** Stores a command. In the same write, a run that no process has is claimed, or left to the workers. */
export async function submit(
  runner: Runner,
  first: RunRecord,
  verb: Verb,
  sender: Sender,
): Promise<Submission> {
  const runId = first.id;
  for (let record = first;; record = await runner.find(runId)) {
    if (!await verb.admits(record)) return { runId, isDone: true };
    const submitted = await submitAt(runner, record, verb, sender);
    if (submitted !== "stale") return submitted;
  }
}

/** As `submit`, for a run in just the state that `record` has. */
export async function submitAt(
  runner: Runner,
  record: RunRecord,
  verb: Omit<Verb, "admits">,
  { options, client }: Sender,
): Promise<Submission | "stale"> {
  const { store, executions, leases } = runner;
  const { id: runId, version } = record;
  const held = isOwned(record) ? leases.get(runId) : undefined;
  // A halted run has let go of its waits, and so of their checks.
  let own = held && !held.execution.halted ? undefined : await executions.restore(record, options);
  try {
    const execution = own ?? held!.execution;
    const seq = execution.journal.entries.length;
    const command = await verb.commandFor(execution, record);
    if (!command) return { runId, isDone: true };
    const key = options.idempotencyKey ?? verb.alias;
    const change = {
      command: key ? { ...command, origin: { key, seq } } : command,
      alias: verb.alias,
      audit: verb.auditOf?.(record),
    };
    const to = isOwned(record) ? undefined : "pending";
    const claims = client && to;
    if (claims) own = undefined;
    const outcome = await (claims
      ? claimRun(runner, record, { ...change, options, execution })
      : store.update(runId, { ...change, version, to }));
    if (outcome === "stale") {
      return outcome;
    }
    if (outcome === "repeated") {
      await verb.onRepeat?.(command);
    } else if ("execution" in outcome) {
      return { runId, claim: outcome };
    } else if (!to) {
      await leases.get(runId)?.readCommands();
    }
    return outcome === "repeated" ? { runId } : { runId, seq };
  } finally {
    if (own) executions.release(own);
  }
}

/** A direct call submits its command, and then drives the run. The queue's calls only submit theirs. */
export function direct<Options extends ExecuteOptions>(
  runner: Runner,
  runId: string,
  options: Options,
  send: (sender: { options: Options; client: Client }) => Promise<Submission>,
): RunHandle {
  return runner.open(runId, options, async (client) => {
    const withActor = { ...options, embedding: client.embedding };
    return await drive(runner, await send({ options: withActor, client }), withActor, client);
  });
}
