import type { Entry } from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import { ENDINGS, type Recorded } from "../../core/engine/entries.ts";
import { SESSION_KEY } from "../../core/engine/initial_state.ts";
import { now } from "../../core/util/time.ts";
import { checkId, type StoredRun } from "./create_run.ts";
import type { Client, Ending } from "./handle.ts";
import type { Carry, Runner } from "./runner.ts";

/** A run that starts from another's record. */
export interface Fork extends StoredRun {
  /** The tools that are not idempotent, and that ran after the cut. */
  readonly mayRepeat: string[];
}

/** A fork reads the session that its source read, and joins none: a conversation has one future. */
export async function createFork(runner: Runner, sourceId: string, at: number, id: string): Promise<Fork> {
  const { name, userId } = await runner.find(sourceId);
  const all = await runner.store.entries(sourceId) as Recorded[];
  if (!Number.isInteger(at) || at < 1 || at > all.length) {
    throw new ConfigurationError(`Cannot fork "${sourceId}" at ${at}: give a seq from 1 to ${all.length}.`);
  }
  const entries: Entry[] = all.slice(0, Math.max(at, all.findIndex(({ key }) => key === SESSION_KEY) + 1));
  while (ENDINGS.includes(entries.at(-1)!.type)) entries.pop();
  const unsafe = all.slice(entries.length).flatMap(({ type, data }) =>
    type === "tool.started" && data.detail?.unsafe ? [data.tool] : []
  );
  const run = { id: checkId(id, "run id"), name, userId, sessionId: null, createdAt: now() };
  return { run, entries, mayRepeat: [...new Set(unsafe)] };
}

/** Adds a run that has a record already, and carries it on. */
export async function adopt(
  runner: Runner,
  stored: StoredRun,
  carry: Carry,
  client: Client,
): Promise<Ending> {
  const { run, entries } = stored;
  const execution = await runner.replayToHead(stored, carry, client);
  const lease = runner.newLease(run.id);
  try {
    await runner.store.create(run, entries, { owner: lease.owner, ttlMs: runner.leaseMs });
  } catch (error) {
    execution.discard();
    throw error;
  }
  return await runner.hold(execution, lease, { resumed: true }, client);
}

export async function fork(
  runner: Runner,
  sourceId: string,
  options: Carry & { at: number; runId: string },
  client: Client,
): Promise<Ending> {
  const draft = await createFork(runner, sourceId, options.at, options.runId);
  if (draft.mayRepeat.length) {
    const tools = draft.mayRepeat.join(", ");
    runner.team.warn(
      `The fork ${draft.run.id} may run these tools again, and they are not idempotent: ${tools}.`,
    );
  }
  return await adopt(runner, draft, options, client);
}
