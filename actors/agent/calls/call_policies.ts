// The policies `after` and `at_most`, which go by all the calls of a run.
import { callsOfFamily } from "../../../core/engine/children.ts";
import type { RunContext, Scope } from "../../../core/engine/scope.ts";
import { isFromSession } from "../../../core/journal/actions.ts";
import { overlaps } from "../../../core/team/links.ts";
import { type CallPolicy, isCallPolicy } from "../../../core/team/rules.ts";

/** Why a call may not run now, if a policy says so. */
export function breachOf({ run, key }: Scope, tool: string): string | undefined {
  for (const { tool: named, after, atMost } of policiesOn(run, tool)) {
    const calls = callsIn(run).filter((call) => call.key !== key);
    const to = (name: string): typeof calls => calls.filter((call) => overlaps(run.team, call.tool, name));
    if (after !== undefined && !to(after).some(({ succeeded }) => succeeded)) {
      return `A policy says that "${named}" may run only after "${after}" has succeeded, and it has not.`;
    }
    if (atMost !== undefined && to(named).length >= atMost) return tooOften(named, atMost);
  }
}

/** A child is no way around `at_most`. Its calls may be made in another process, so they are counted in the store. */
export function admitInFamily(
  { run }: Scope,
  tool: string,
  idempotencyKey: string,
): Promise<unknown> | undefined {
  const hasFamily = run.input.parent || run.journal.projection.children.size > 0;
  const limits = hasFamily ? policiesOn(run, tool).filter(({ atMost }) => atMost !== undefined) : [];
  if (!limits.length) return undefined;
  return callsOfFamily(run).update((calls = {}) => {
    if (Object.hasOwn(calls, idempotencyKey)) return calls;
    for (const { tool: named, atMost } of limits) {
      const made = Object.values(calls).filter((each) => overlaps(run.team, each, named));
      if (made.length >= atMost!) throw new Error(tooOften(named, atMost!));
    }
    return { ...calls, [idempotencyKey]: tool };
  });
}

function tooOften(tool: string, atMost: number): string {
  const times = atMost === 1 ? "once" : `${atMost} times`;
  return `A policy says that "${tool}" may run at most ${times} in a run, and this call would pass that.`;
}

/** Counts a call from now on, as others may be judged before the journal has its start. It throws to refuse. */
export function admit(scope: Scope, tool: string): void {
  const { run, key } = scope;
  // Another call may have started while this one was being checked.
  const breach = breachOf(scope, tool);
  if (breach) throw new Error(breach);
  if (policiesOn(run, tool).length) run.admitted.set(key, { tool, seq: run.journal.entries.length });
}

/** A run's calls that are done, in doubt or about to start. */
function callsIn(
  { journal: { projection }, admitted }: RunContext,
): { key: string; tool: string; succeeded: boolean }[] {
  const { actions, handoffs } = projection;
  const recorded = actions.all().filter((record) =>
    record.kind === "tool" && record.status !== "not_done" && !record.replacedBy && !isFromSession(record)
  );
  const starting = [...admitted].filter(([key, { seq }]) =>
    !handoffs.has(key) && (actions.at(key)?.seq ?? 0) <= seq
  );
  return [
    ...recorded.map(({ key, name, status }) => ({ key, tool: name, succeeded: status === "done" })),
    ...starting.map(([key, { tool }]) => ({ key, tool, succeeded: false })),
    ...Array.from(handoffs, ([key, handoff]) => ({ key, ...handoff })),
  ];
}

function policiesOn({ team }: RunContext, tool: string): CallPolicy[] {
  return team.settings.policies?.filter(isCallPolicy).filter((policy) => overlaps(team, policy.tool, tool)) ??
    [];
}
