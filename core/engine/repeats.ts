// Whether an action would do again what an earlier one did, or may have done.

import { isDeepStrictEqual } from "node:util";
import { type ActionRecord, isFromSession, isUnsettled } from "../journal/actions.ts";
import type { ActionInput, ActionName, LaterAction } from "../journal/entries.ts";
import type { Action, Work } from "./action.ts";
import type { Scope } from "./scope.ts";

/** The attempt that may have acted, and that this action would repeat: its own, or an equal action's. */
export function unsettledAttempt(
  scope: Scope,
  action: Action<unknown>,
  work?: Work,
): ActionRecord | undefined {
  const { actions } = scope.run.journal.projection;
  const own = actions.at(scope.key);
  if (own && isUnsettled(own)) return own;
  if (!work || work.safety.readOnly || action.kind === "undo") return undefined;
  let fingerprint: string | undefined;
  for (const record of actions.unsettledNamed(action.name)) {
    if (record.status === "running" || scope.isApartFrom(record.key) || !isEqual(record, action, work)) {
      continue;
    }
    // With no person to check it, a key must not pass from one element of a map to another.
    const isForAnother = record.element && action.element && record.element !== action.element;
    if (isForAnother && work.safety.idempotent) continue;
    // A step that a crash interrupted has no fingerprint, so a later turn goes by its name.
    if (record.fingerprint === (fingerprint ??= action.fingerprint?.())) return record;
    if (record.fingerprint === undefined && isFromSession(record)) return record;
  }
}

/** In a fork: the same action, as the source took it after the cut. */
export function laterInSource(
  { run, key }: Scope,
  action: Action<unknown>,
  work: Work,
): LaterAction | undefined {
  const { later } = run.journal.projection;
  if (!later.length || work.safety.readOnly) return undefined;
  const equal = later.filter((each) => isEqual(each, action, work));
  return equal.find((each) => each.key === key) ?? equal.at(-1);
}

/** Two calls are equal as the model wrote them, or as their schema parsed them. */
function isEqual(
  earlier: ActionName & ActionInput,
  { kind, name, asked }: Action<unknown>,
  work: Work,
): boolean {
  return earlier.kind === kind && earlier.name === name &&
    (kind !== "tool" || isDeepStrictEqual(earlier.arguments, work.arguments) ||
      isDeepStrictEqual((earlier.asked ?? earlier).arguments, asked));
}
