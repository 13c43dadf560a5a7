import type { Enclosures } from "../contracts/command.ts";
import type { OpenedWait, Wait, WaitFields, WaitKind } from "../data/result.ts";
import type { ActionRecord } from "../journal/actions.ts";
import type { ActionInput, ActionName } from "../journal/entries.ts";
import { pathOf } from "../journal/keys.ts";
import { type AnsweredWait, labelOf, type OpenWait, type Projection } from "../journal/projection.ts";
import { digest } from "../util/digest.ts";
import type { Json, JsonObject } from "../util/json.ts";
import type { WaitEntry } from "./request.ts";
import type { Scope } from "./scope.ts";
import { WAITS } from "./wait_kinds.ts";

/** A wait to open, without what its place in the run decides. */
export type WaitInit =
  & {
    [Kind in WaitKind]: { readonly kind: Kind; readonly tool: string } & WaitFields[Kind];
  }[WaitKind]
  & Partial<Pick<Wait, "arguments" | "callId" | "expiresAt">>;

/** What an effect returns in order to wait. `kept` comes back with the answer. */
export function waitFor({ run, key }: Scope, init: WaitInit, kept?: Json): WaitEntry {
  const data = withId(run.journal.projection, key, init);
  return { type: "wait.opened", data: kept === undefined ? data : { ...data, detail: { value: kept } } };
}

/** The waits that the effect with this scope's key has been through, oldest first. */
export function answeredWaits({ run, key }: Scope): readonly AnsweredWait[] {
  return run.journal.projection.effects.get(key)?.answered ?? [];
}

/** Only a tool's call has arguments for a person to read. */
export function argumentsShown({ kind }: ActionName, { arguments: args = {} }: ActionInput): JsonObject {
  return kind === "tool" ? args : {};
}

/** The wait in which a person is asked what became of an attempt. */
export function doubtAbout({ actions }: Projection, record: ActionRecord): WaitInit & { kind: "in_doubt" } {
  const { callId, startedAt, error } = record;
  const idempotencyKey = actions.idempotencyKeyOf(record);
  return {
    kind: "in_doubt",
    tool: labelOf(record),
    arguments: argumentsShown(record, record),
    callId,
    startedAt,
    idempotencyKey,
    ...error && { error, preview: error.message },
  };
}

/** The unsafe actions that were interrupted, as the waits that a resume would make of them. */
export function interruptedActions(projection: Projection): OpenWait[] {
  const beingUndone = new Set(projection.waits.values().map(({ wait, kept }) => wait.undoing && kept));
  return projection.actions.unsettled().flatMap((record) => {
    const { key, seq, safety, startedAt: requestedAt } = record;
    if (safety !== "unsafe" || !projection.effects.get(key)?.started || beingUndone.has(key)) return [];
    const wait = withId(projection, key, doubtAbout(projection, record));
    return [{ key, seq, wait: { ...wait, path: pathOf(key), requestedAt } as Wait }];
  });
}

/** The id covers the tool, the arguments and the wait before, so an answer fits this wait and no other. */
function withId({ effects }: Projection, key: string, init: WaitInit): OpenedWait {
  const { kind, tool, arguments: args = {}, callId = null } = init;
  const expiresAt = WAITS[kind].onExpiry && init.expiresAt || null;
  const id = digest(JSON.stringify([key, tool, args, effects.get(key)?.lastWaitId]));
  return { id, ...init, arguments: args, callId, expiresAt } as OpenedWait;
}

/** What came with the answers to an effect's questions. */
export function enclosedWithAnswers(scope: Scope): Enclosures {
  const all = answeredWaits(scope).flatMap(({ answer }) => answer.detail ?? []);
  const attachments = all.flatMap((each) => each.attachments ?? []);
  const variables = all.flatMap((each) => Object.entries(each.variables ?? {}));
  return {
    ...attachments.length > 0 && { attachments },
    ...variables.length > 0 && { variables: Object.fromEntries(variables) },
  };
}
