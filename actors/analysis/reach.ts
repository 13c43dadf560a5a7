import type { Scope } from "../../core/engine/scope.ts";
import { HANDOFF_PREFIX, START_PREFIX } from "../../core/team/steps.ts";

/**
 * Why a policy forbids work here, if one does. `never_reaches` is proved before a run starts, but a run that began
 * under an older config can be somewhere that nothing leads to any more. `names` are a tool's and its server's.
 */
export function forbiddenBy(
  { run, inherited: { callers } }: Scope,
  ...names: (string | undefined)[]
): string | undefined {
  for (const policy of run.team.settings.policies ?? []) {
    if (!("neverReaches" in policy) || !callers.includes(policy.from)) continue;
    const { from, neverReaches } = policy;
    const inside = callers.slice(callers.indexOf(from) + 1);
    if (
      names.includes(neverReaches) ||
      inside.some((name) => [name, HANDOFF_PREFIX + name, START_PREFIX + name].includes(neverReaches))
    ) {
      return `A policy says that "${from}" must never reach "${neverReaches}".`;
    }
  }
}
