import type { Entry } from "../../core/contracts/store.ts";
import { ConfigurationError, conflict } from "../../core/data/errors.ts";
import { UNDO_SUFFIX } from "../../core/engine/acts.ts";
import { ENDINGS, type Recorded, ROOT, toEvent } from "../../core/engine/entries.ts";
import { SESSION_KEY } from "../../core/engine/initial_state.ts";
import { JournalSummary } from "../../core/engine/summary.ts";
import { now } from "../../core/util/time.ts";
import { checkId, definedLimits, type StoredRun } from "./create_run.ts";
import type { ExecuteOptions } from "./executions.ts";
import type { Client, Ending } from "./handle.ts";
import type { Runner } from "./runner.ts";

/** A run that starts from another's record. */
export interface Fork extends StoredRun {
  /** The tools and declared steps that are not read-only, and that ran after the cut. */
  readonly mayRepeat: string[];
}

/** A fork reads the session that its source read, and joins none: a conversation has one future. */
export async function createFork(
  runner: Runner,
  sourceId: string,
  at: number,
  id: string,
  options: ExecuteOptions = {},
): Promise<Fork> {
  const { name, userId, labels, message } = await runner.find(sourceId);
  const all = await runner.store.entries(sourceId) as Recorded[];
  if (!Number.isInteger(at) || at < 1 || at > all.length) {
    throw new ConfigurationError(`Cannot fork "${sourceId}" at ${at}: give a seq from 1 to ${all.length}.`);
  }
  const kept = all.slice(0, Math.max(at, all.findIndex(({ key }) => key === SESSION_KEY) + 1));
  while (ENDINGS.includes(kept.at(-1)!.type)) kept.pop();
  refuseUndone(sourceId, kept, all);
  // An idempotent call that is cut off at its start, or that may have acted before it failed, is made again too.
  const doubted = new Set(Array.from(new JournalSummary(kept).doubted.values(), ({ key }) => key));
  const hasEnded = ({ type, hash, key }: Recorded): boolean =>
    type === "tool.completed" || type === "effect.completed" ||
    (type === "tool.failed" && hash !== undefined && !doubted.has(key));
  const ended = new Set(kept.filter(hasEnded).map(({ key }) => key));
  const acted = all.flatMap(({ type, data, key, seq }) => {
    if (seq <= kept.length && ended.has(key)) return [];
    if (type === "effect.started") return UNDO_SUFFIX.test(key) ? [] : [data.name];
    return type === "tool.started" && !data.detail?.readOnly ? [data.tool] : [];
  });
  const parent = { runId: sourceId, seq: kept.length };
  const run = {
    id: checkId(id, "run id"),
    name,
    userId,
    sessionId: null,
    createdAt: now(),
    labels,
    message,
    parent,
  };
  const detail = {
    fork: true,
    source: sourceId,
    ...options.limits && { limits: definedLimits(options.limits) },
  };
  const start: Entry = {
    seq: kept.length + 1,
    time: run.createdAt,
    type: "run.resumed",
    key: ROOT.key,
    data: { name, detail },
  };
  return { run, entries: [...kept, start], mayRepeat: [...new Set(acted)] };
}

/** A fork would go on as if something were done that has been taken back. */
function refuseUndone(sourceId: string, kept: readonly Recorded[], all: readonly Recorded[]): void {
  const done = new Set(
    kept.filter(({ type }) => type === "tool.completed" || type === "effect.completed").map(({ key }) => key),
  );
  for (const { type, data, seq } of all) {
    const undone = type === "undo.started" && data.detail!.acts.find(({ key }) => done.has(key));
    const isUndoing = type === "run.resumed" && data.detail?.undo && seq <= kept.length;
    if (!undone && !isUndoing) continue;
    const what = undone ? `"${undone.name}"` : "its work";
    throw conflict(
      `The run "${sourceId}" has undone ${what}, which this fork would keep. Fork it from an earlier point.`,
    );
  }
}

export async function fork(
  runner: Runner,
  sourceId: string,
  options: ExecuteOptions & { at: number; runId: string },
  client: Client,
): Promise<Ending> {
  const draft = await createFork(runner, sourceId, options.at, options.runId, options);
  if (draft.mayRepeat.length) {
    runner.team.warn(
      `The fork ${draft.run.id} may run these again under new keys, and they are not read-only: ${
        draft.mayRepeat.join(", ")
      }.`,
    );
  }
  return await adopt(runner, draft, options, client, true);
}

/** Adds a run that has a record already, and carries it on. */
export async function adopt(
  runner: Runner,
  stored: StoredRun,
  options: ExecuteOptions,
  client: Client,
  isFork = false,
): Promise<Ending> {
  const execution = await runner.executions.replayToHead(stored, options);
  const lease = await runner.create(stored).catch((error) => {
    execution.discard();
    throw error;
  });
  if (isFork) runner.events.publish(toEvent(lease.runId, stored.entries.at(-1)!)!, client);
  // A fork's last entry has marked its start already.
  const resumption = isFork && !execution.retried.length ? undefined : {};
  return await runner.hold(execution, lease, { resumption, budget: options.budget }, client);
}
