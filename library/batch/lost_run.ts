import { StoreError } from "../../core/data/errors.ts";
import { reachable, toolName } from "../../core/team/links.ts";
import { toolsOf, toolsThatAct } from "./acts.ts";
import type { Job } from "./job.ts";
import type { LedgerItem } from "./ledger.ts";

/**
 * Refuses to start an item anew where its lost run may have done work that its last result does not name. No result
 * names a step, and a crash leaves no result. On any store but memory, a run that has neither had not begun.
 */
export async function refuseUnrecordedWork(job: Job, { result }: LedgerItem): Promise<void> {
  const last = JSON.parse(result ?? "null");
  const isUnknown = last ? last.error?.code === "not_found" : job.runner.store.location === "memory";
  const [work] = [
    ...isUnknown || last?.step_count ? stepsThatAct(job) : [],
    // A server's name is no tool's, so it counts as acting.
    ...isUnknown ? await toolsThatAct(job, toolsOf(job).map(toolName)) : [],
  ];
  if (work === undefined) return;
  throw new StoreError(
    `This item's run may have run ${work}, and is not in the store, so it cannot be resumed. ` +
      "Use a store that lasts, or give the item another id to do it all again.",
    { code: "not_found" },
  );
}

function stepsThatAct({ runner: { team }, step }: Job): string[] {
  return reachable(team, team.resolve(step)).filter((each) => {
    if (each.type === "function") return !each.declared?.readOnly;
    if (each.type !== "agent") return each.type === "machine";
    const adapter = team.adapterOf(each);
    return each.a2a !== undefined || adapter !== undefined && !adapter.idempotent;
  }).map(({ name }) => name);
}
