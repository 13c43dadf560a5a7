import type {
  BacklogRow,
  Command,
  Entry,
  NewRun,
  Recoding,
  RunQuery,
  RunRecord,
} from "../../core/contracts/store.ts";
import type { RunResult, RunStatus } from "../../core/data/result.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import { comparableTime, hasLabels, isActive, sessionIn } from "./rules.ts";

/** A run in the store that lives in this process. */
export interface Run {
  /** Rises with each new run. */
  readonly no: number;
  fixed: NewRun;
  readonly session: string | undefined;
  entries: Entry[];
  commands: Command[];
  readonly commandIds: Set<string>;
  readonly aliases: string[];
  /** The runs that it has started and that have finished. They are kept for as long as it is. */
  finishedChildren?: Set<Run>;
  version: number;
  status: RunStatus;
  background: boolean;
  updatedAt: number;
  result: RunResult | null;
  /** As its last owner left it. */
  needsPerson?: boolean;
  /** As its last release gave it. */
  provider?: string;
  lease: { readonly owner: string; expiresAt: number } | null;
  attempts: number;
}

export function isLive({ lease }: Run): boolean {
  return lease !== null && lease.expiresAt > Date.now();
}

export function recordOf(run: Run): RunRecord {
  const { fixed, status, background, result, attempts, version } = run;
  const lease = run.lease && { ...run.lease, expired: !isLive(run) };
  return {
    ...fixed,
    status,
    background,
    updatedAt: new Date(run.updatedAt).toISOString(),
    result,
    lease,
    attempts,
    version,
    commands: run.commands.length,
  };
}

export function rewriteRun(run: Run, recoding: Recoding): void {
  const { fixed, entries, commands, result } = run;
  if (fixed.message !== undefined) run.fixed = { ...fixed, message: recoding.text(fixed.message) };
  run.entries = entries.map(recoding.entry);
  run.commands = commands.map(recoding.command);
  run.result = result && recoding.result(result);
}

/** Tells whether a run passes a query's filters. */
export function filterOf(query: RunQuery): (run: Run) => boolean {
  const { idPrefix = "", needsPerson, status, name, labels, since, until, due } = query;
  const { id: sessionId, userId, tenant } = sessionIn(query) ?? { ...query, id: undefined };
  const [from, to] = [since, until].map((time) => time === undefined ? undefined : comparableTime(time));
  return (run) =>
    run.fixed.id.startsWith(idPrefix) &&
    (!needsPerson || run.needsPerson === true) &&
    (sessionId === undefined || run.fixed.sessionId === sessionId) &&
    (status === undefined || run.status === status) &&
    (name === undefined || run.fixed.name === name) &&
    (userId === undefined || run.fixed.userId === userId) &&
    (tenant === undefined || tenantOf(run.fixed) === tenant) &&
    (labels === undefined || hasLabels(run.fixed.labels, labels)) &&
    (from === undefined || run.fixed.createdAt >= from) &&
    (to === undefined || run.fixed.createdAt < to) &&
    (!due || run.status === "pending" || (run.background && run.lease !== null && !isLive(run)));
}

export function backlogOf(runs: Iterable<Run>): BacklogRow[] {
  const now = Date.now();
  const unfinished = [...runs].filter(({ status }) => isActive(status));
  const groups = Map.groupBy(
    unfinished,
    (run) =>
      JSON.stringify([tenantOf(run.fixed), run.status, run.status === "waiting" ? run.provider : null]),
  );
  return Array.from(groups, ([key, group]) => {
    const [tenant, status, provider] = JSON.parse(key);
    const oldestMs = group.reduce((oldest, { updatedAt }) => Math.max(oldest, now - updatedAt), 0);
    return { tenant, status, provider, count: group.length, oldestMs };
  });
}
