import type { RunRecord } from "../../core/contracts/store.ts";
import { ConfigurationError, isStoreAway, TroupeError } from "../../core/data/errors.ts";
import type { RunStatus } from "../../core/data/result.ts";
import { inLanes } from "../../core/util/lanes.ts";
import { runQueryOf } from "../api/run_query.ts";
import type { RunSelection, SelectedRuns } from "../api/runs.ts";
import type { Runner } from "../driver/runner.ts";
import { cancel } from "./cancel.ts";
import { resume } from "./resume.ts";

const PAGE = 500;
/** A cancel waits for the run's owner, so many are sent at once. */
const LANES = 32;
/** In the order in which a run goes round them, so that one which moves on meanwhile is still met. */
const UNFINISHED: readonly RunStatus[] = ["waiting", "pending", "running", "waiting"];

/** All that is kept of each run, as there may be millions. */
type Match = Pick<RunRecord, "id" | "createdAt"> & { readonly parentId: string | undefined };

/** Why each run that was left as it is was left, by its id. */
type Reasons = Map<string, string>;

/** A child goes on only when its parent asks for it, as the parent may have dealt with its failure in another way. */
export async function resumeAll(runner: Runner, selection: RunSelection): Promise<SelectedRuns> {
  const matches = await select(runner, selection, ["failed"]);
  const topmost = topmostOf(matches);
  const reasons: Reasons = new Map();
  for (const { id, parentId } of topmost) {
    if (parentId !== undefined) reasons.set(id, `It is a child of the run "${parentId}". Resume that one.`);
  }
  if (!selection.dryRun) {
    const roots = topmost.filter(({ id }) => !reasons.has(id));
    await actOn(runner, roots, reasons, (id) => resume(runner, id, { options: { status: "failed" } }));
  }
  return report(topmost, reasons);
}

/** A parent takes its children with it. Were one of them cancelled first, the parent would wake and go on. */
export async function cancelAll(runner: Runner, selection: RunSelection): Promise<SelectedRuns> {
  const matches = await select(runner, selection, UNFINISHED);
  const reasons: Reasons = new Map();
  if (!selection.dryRun) {
    const topmost = topmostOf(matches);
    for (const wave of [topmost, [...new Set(matches).difference(new Set(topmost))]]) {
      await actOn(runner, wave, reasons, (id) => cancel(runner, id, { leavesParentToWorkers: true }));
    }
  }
  return report(matches, reasons);
}

/** The runs that match and have one of the statuses, newest first. */
async function select(
  { store }: Runner,
  selection: RunSelection,
  statuses: readonly RunStatus[],
): Promise<Match[]> {
  requireSound(selection);
  const { code, limit = Infinity, dryRun: _, ...filter } = selection;
  const found = new Map<string, Match>();
  for (const status of statuses.filter((each) => each === (filter.status ?? each))) {
    const query = { ...runQueryOf(filter), status, limit: PAGE };
    for (let count = 0, after = filter.after; count < limit;) {
      const page = await store.list({ ...query, after });
      for (const { id, createdAt, parent, result } of page) {
        if (code !== undefined && result?.error?.code !== code) continue;
        found.set(id, { id, createdAt, parentId: parent?.started && parent.runId });
        count++;
      }
      if (page.length < PAGE) break;
      after = page.at(-1)!.id;
    }
  }
  return [...found.values()].sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt)).slice(
    0,
    limit,
  );
}

/** A filter that was left out by mistake must not reach every run in the store. */
function requireSound(selection: RunSelection = {}): void {
  const { limit, after: _, dryRun: __, labels, ...filters } = selection;
  if ([...Object.values(filters), ...Object.values(labels ?? {})].every(isLeftOut)) {
    throw new ConfigurationError(
      "Say which runs: give at least one of a status, a name, a user, a label, a time and an error's code.",
    );
  }
  if (limit !== undefined && !(Number.isInteger(limit) && limit > 0)) {
    throw new ConfigurationError(`The limit must be a whole number from 1 up, not ${limit}.`);
  }
}

/** These narrow nothing, as with a shell's variable that is not set. */
function isLeftOut(filter: unknown): boolean {
  return filter === undefined || filter === "" || filter === false;
}

/** Those whose parent is not among them. */
function topmostOf(matches: readonly Match[]): Match[] {
  const ids = new Set<string | undefined>(matches.map(({ id }) => id));
  return matches.filter(({ parentId }) => !ids.has(parentId));
}

/** Oldest first, as workers take them. A run that refuses stops no other, but a store that fails stops all. */
async function actOn(
  { closing, team }: Runner,
  matches: readonly Match[],
  reasons: Reasons,
  act: (runId: string) => Promise<unknown>,
): Promise<void> {
  await inLanes(matches.toReversed().values(), LANES, closing, async ({ id }) => {
    await act(id).catch((error) => {
      if (!(error instanceof TroupeError) || isStoreAway(error)) throw error;
      reasons.set(id, team.secrets.redact(error.message));
    });
  });
  closing.throwIfAborted();
}

function report(matches: readonly Match[], reasons: Reasons): SelectedRuns {
  const runIds = matches.map(({ id }) => id).filter((id) => !reasons.has(id));
  const skipped = Array.from(reasons, ([runId, reason]) => ({ runId, reason }));
  return skipped.length ? { runIds, skipped } : { runIds };
}
