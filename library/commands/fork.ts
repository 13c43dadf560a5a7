import type { Entry } from "../../core/contracts/store.ts";
import { ConfigurationError, conflict } from "../../core/data/errors.ts";
import { ENDINGS, type Recorded, ROOT } from "../../core/journal/entries.ts";
import { SESSION_KEY } from "../../core/journal/keys.ts";
import { laterActions } from "../../core/journal/later.ts";
import { Projection } from "../../core/journal/projection.ts";
import { sha256 } from "../../core/util/digest.ts";
import { now } from "../../core/util/time.ts";
import { checkId, definedLimits } from "../driver/create_run.ts";
import type { Submission } from "../driver/drive.ts";
import type { Runner } from "../driver/runner.ts";
import { auditEntry } from "./audit_entry.ts";
import { add } from "./start.ts";
import type { Sender } from "./submit.ts";

/** Starts a run from another's record. It also gives the tools and steps that it will ask about before it repeats them. */
export async function fork(
  runner: Runner,
  sourceId: string,
  at: number,
  id: string,
  sender: Sender,
  by: string | undefined,
): Promise<Submission & { readonly mayRepeat: string[] }> {
  const record = await runner.find(sourceId);
  const { name, userId, labels, message, priority } = record;
  const all = await runner.store.entries(sourceId) as Recorded[];
  if (!Number.isInteger(at) || at < 1 || at > all.length) {
    throw new ConfigurationError(`Cannot fork "${sourceId}" at ${at}: give a seq from 1 to ${all.length}.`);
  }
  const kept = all.slice(0, Math.max(at, all.findIndex(({ key }) => key === SESSION_KEY) + 1));
  while (ENDINGS.includes(kept.at(-1)!.type)) kept.pop();
  const source = new Projection(sourceId, all);
  refuseUndone(sourceId, kept, all);
  const later = laterActions(new Projection(sourceId, kept), source);
  const parent = { runId: sourceId, seq: kept.length };
  // A fork reads the session that its source read, and joins none: a conversation has one future.
  const run = {
    id: checkId(id, "run id"),
    name,
    userId,
    sessionId: null,
    createdAt: now(),
    labels,
    message,
    parent,
    ...priority !== undefined && { priority },
  };
  const limits = definedLimits(sender.options.limits);
  const detail = { source: sourceId, ...later.length > 0 && { later }, ...limits && { limits } };
  const start: Entry = {
    seq: kept.length + 1,
    time: run.createdAt,
    type: "run.resumed",
    key: ROOT.key,
    data: { name, detail },
  };
  const options = { ...sender.options, limits: undefined };
  const audit = auditEntry("forked", by, record);
  const submission = await add(runner, { run, entries: [...kept, start], audit }, { ...sender, options })
    .catch(async (error) => {
      const isRepeat = options.idempotencyKey && (await runner.store.get(id))?.parent?.runId === sourceId;
      if (isRepeat) return { runId: id };
      throw error;
    });
  return { ...submission, mayRepeat: [...new Set(later.map(({ name }) => name))] };
}

/** The store takes an id once, so forks that have one key are one run. */
export function forkId(sourceId: string, idempotencyKey: string | undefined): string {
  if (idempotencyKey === undefined) return crypto.randomUUID();
  return sha256(JSON.stringify([sourceId, idempotencyKey]), "hex").slice(0, 32);
}

/** A fork would go on as if something were done that has been taken back, or take it back again. */
function refuseUndone(sourceId: string, kept: readonly Recorded[], all: readonly Recorded[]): void {
  const done = new Set(
    kept.filter(({ type }) => type === "action.completed").map(({ key }) => key),
  );
  for (const { type, data, seq } of all) {
    const isKept = seq <= kept.length;
    const undone = type === "undo.started" && data.detail!.actions.find(({ key }) => isKept || done.has(key));
    const isUndoing = type === "run.resumed" && data.detail?.undo && isKept;
    if (!undone && !isUndoing) continue;
    const what = undone ? `"${undone.name}"` : "its work";
    throw conflict(
      `The run "${sourceId}" has undone ${what}, which this fork would keep. Fork it from an earlier point.`,
    );
  }
}
