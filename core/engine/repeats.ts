// Whether an action would do again what an earlier one did, or may have done.

import { isDeepStrictEqual } from "node:util";
import { type ActionRecord, isUnsettled } from "../journal/actions.ts";
import type { ActionInput, ActionName, LaterAction } from "../journal/entries.ts";
import type { Action, Work } from "./action.ts";
import type { Scope } from "./scope.ts";

/** Who has taken over each attempt's idempotency key, as the journal knows only once that start is stored. */
const heirs = new WeakMap<ActionRecord, string>();

/** The attempt that may have acted, and that this action may repeat: its own, or a like action's. */
export function unsettledAttempt(
  scope: Scope,
  action: Action<unknown>,
  work?: Work,
): ActionRecord | undefined {
  const { actions } = scope.run.journal.projection;
  const own = actions.at(scope.key);
  if (own && isUnsettled(own)) return own;
  if (!work || work.safety.readOnly) return undefined;
  const others = [...actions.unsettledNamed(action.name)].filter((record) =>
    record.kind === action.kind && record.status !== "running"
  );
  if (action.kind === "undo") return others.find(({ key }) => key.startsWith(`${action.keyOf}#`));
  const near = others.filter(({ key, element = action.element }) =>
    !scope.isApartFrom(key) && element === (action.element ?? element)
  );
  return near.find((record) => isSame(record, action, work)) ??
    near.find((record) => isAlike(record, action, work));
}

/** Whether it had the very same input. Only then may its idempotency key pass on. */
export function isSame(earlier: ActionRecord, action: Action<unknown>, work: Work): boolean {
  // What a crash has interrupted has no fingerprint, nor has a call that read no variables.
  return isEqual(earlier, action, work) &&
    (earlier.fingerprint === undefined || earlier.fingerprint === action.fingerprint?.());
}

/** Whether only a person can tell that it is other work, though its input differs. */
function isAlike(earlier: ActionRecord, action: Action<unknown>, work: Work): boolean {
  if (action.takes) return action.takes === "closure";
  // An error edge that comes back with other variables is its author's word that a throw may be tried again.
  if (action.kind !== "tool") return earlier.status === "unknown";
  return isEqual(earlier, action, work) || isDeepStrictEqual(earlier.unedited, action.asked);
}

/** Gives an attempt's idempotency key to one action, where several would repeat it at once. */
export function inherits({ run, key }: Scope, earlier: ActionRecord): boolean {
  const heir = heirs.get(earlier) ?? key;
  if (heir !== key && run.dispatcher.open.has(heir)) return false;
  heirs.set(earlier, key);
  return true;
}

/** The same action, as a fork's source took it after the cut, or a turn that this run replaces did. */
export function laterInSource(
  { run, key }: Scope,
  action: Action<unknown>,
  work: Work,
): LaterAction | undefined {
  const { later } = run.journal.projection;
  const equal = later.filter((each) =>
    each.opaque ? each.name === action.name : !work.safety.readOnly && isEqual(each, action, work)
  );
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
