import { isForAPerson } from "../../../waits.ts";
import { get, withQuery } from "../api.ts";
import type { RunPage, WireRun, WireWait } from "../wire.ts";

/** A wait of a run, or without one, a run that has lost its process. */
export interface InboxItem {
  readonly key: string;
  readonly run: WireRun;
  readonly wait?: WireWait;
}

export function needsPerson({ wait }: InboxItem): boolean {
  return !wait || isForAPerson(wait);
}

/** Everything that is open, oldest first. A run that works or is queued can have open waits too. */
export async function loadInbox(): Promise<InboxItem[]> {
  // A batch can queue many thousands of runs, and one that has waited is soon waiting again.
  const lists = await Promise.all([
    runsThatAre("waiting"),
    runsThatAre("running"),
    runsThatAre("pending", 100),
  ]);
  const runs = new Map(lists.flat().map((run) => [run.run_id, run]));
  const timeOf = ({ run, wait }: InboxItem): string => wait?.requested_at ?? run.updated_at;
  return [...runs.values()].reverse().flatMap(itemsOf).sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
}

function itemsOf(run: WireRun): InboxItem[] {
  // A worker takes over a run in the background by itself.
  if (run.interrupted && !run.background && !run.waiting.length) return [{ key: run.run_id, run }];
  return run.waiting.map((wait) => ({ key: `${run.run_id} ${wait.id}`, run, wait }));
}

async function runsThatAre(status: string, most = Infinity): Promise<WireRun[]> {
  const runs: WireRun[] = [];
  let after: string | null = null;
  do {
    const page: RunPage = await get(withQuery("runs", { status, after, limit: `${Math.min(most, 500)}` }));
    runs.push(...page.runs);
    after = page.next;
  } while (after && runs.length < most);
  return runs;
}
