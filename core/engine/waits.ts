import type { Wait } from "../data/result.ts";
import { digest } from "../util/digest.ts";
import type { Json } from "../util/json.ts";
import { pathOf } from "./entries.ts";
import type { WaitEntry } from "./request.ts";
import { idempotencyKeyOf, type Scope } from "./scope.ts";
import type { AnsweredWait, JournalSummary } from "./summary.ts";

export type WaitInit = Pick<Wait, "kind" | "tool"> & Partial<Omit<Wait, "id" | "path" | "requestedAt">>;

/** What an effect returns in order to wait. `kept` comes back with the answer. */
export function waitFor({ run, key }: Scope, init: WaitInit, kept?: Json): WaitEntry {
  const data = withId(run.journal.summary, key, init);
  return {
    type: "approval.requested",
    data: kept === undefined ? data : { ...data, detail: { value: kept } },
  };
}

/** The waits that the effect with this scope's key has been through, oldest first. */
export function answeredWaits({ run, key }: Scope): readonly AnsweredWait[] {
  return run.journal.summary.effects.get(key)?.answered ?? [];
}

/** The unsafe calls and steps that started and have no outcome, as the waits that a resume would make of them. */
export function callsInDoubt(runId: string, summary: JournalSummary): Wait[] {
  return Array.from(summary.effects).flatMap(([key, { started }]) => {
    if (!started?.unsafe) return [];
    const { name: tool, arguments: args, callId, time } = started;
    const doubt = {
      startedAt: time,
      idempotencyKey: idempotencyKeyOf(started.runId ?? runId, started.keyOf ?? key),
    };
    const wait = withId(summary, key, { kind: "in_doubt", tool, arguments: args, callId, ...doubt });
    return [{ ...wait, path: pathOf(key), requestedAt: time }];
  });
}

/** The id covers the arguments and the wait before, so an answer fits this wait and no other. */
function withId(summary: JournalSummary, key: string, init: WaitInit): WaitEntry["data"] {
  const { arguments: args = {}, callId = null, expiresAt = null } = init;
  const id = digest(JSON.stringify([key, init.tool, args, summary.effects.get(key)?.lastWaitId]));
  return { id, ...init, arguments: args, callId, expiresAt };
}
