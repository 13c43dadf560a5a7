import { StoreError } from "../../core/data/errors.ts";
import { hasEnded } from "../../core/data/result.ts";
import { cronOf } from "../../core/team/cron.ts";
import type { Schedule } from "../../core/team/definition.ts";
import type { ScheduleInfo } from "../api/troupe.ts";
import type { Runner } from "../driver/runner.ts";

/** How far a schedule has come. All workers share it, and whichever moves it on decides that instant. */
interface Cursor {
  /** The instants up to this time, in epoch milliseconds, have been fired or skipped. */
  readonly at: number;
  /** The cron line and the time zone that it goes by. Version 0.2 stored none. */
  readonly times?: string;
  /** Its latest run. */
  readonly runId?: string;
  /** That run may not be in the store yet. */
  readonly unsent?: boolean;
}

/** Adds a run to the queue. An id that is taken is a `conflict`. */
export type Submit = (schedule: Schedule, runId: string) => Promise<unknown>;

export async function schedulesOf({ store, team }: Runner): Promise<ScheduleInfo[]> {
  return await Promise.all((team.settings.schedules ?? []).map(async (schedule) => {
    const { runId }: Partial<Cursor> = JSON.parse(await store.cursors.get(cursorName(schedule)) ?? "{}");
    const last = runId === undefined ? undefined : await store.get(runId);
    return {
      ...schedule,
      next: cronOf(schedule).nextRun()?.toISOString() ?? null,
      ...last && { lastRun: { runId: last.id, status: last.status, createdAt: last.createdAt } },
      ...last && !hasEnded(last) && { skipping: true as const },
    };
  }));
}

/**
 * Fires once for all the instants that have come since the cursor, and gives the time of the next. `since` is when
 * this worker took up the schedule.
 */
export async function fireIfDue(
  { store }: Pick<Runner, "store">,
  schedule: Schedule,
  submit: Submit,
  now: number,
  since = now,
): Promise<number> {
  const { cursors } = store;
  const name = cursorName(schedule);
  const cron = cronOf(schedule);
  const times = [...schedule.cron.trim().split(/\s+/), schedule.timezone ?? "UTC"].join(" ");
  for (;;) {
    const stored = await cursors.get(name);
    const move = (cursor: Cursor): Promise<boolean> =>
      cursors.swap(name, stored, JSON.stringify({ ...cursor, times }));
    if (stored === undefined) {
      await move({ at: now });
      continue;
    }
    const { at, runId, unsent, times: former }: Cursor = JSON.parse(stored);
    if (former !== times) {
      // An edit counts from this worker's start. From now, old and new workers would skip each other's times.
      await move({ at: former === undefined ? at : Math.max(at, since), runId, unsent });
      continue;
    }
    if (unsent) {
      await submit(schedule, runId!).catch(ignoreConflict);
      await move({ at, runId });
      continue;
    }
    const instant = cron.nextRun(new Date(at));
    if (!instant || instant.getTime() > now) return instant?.getTime() ?? Infinity;
    const last = runId === undefined ? undefined : await store.get(runId);
    const id = `${schedule.name}-${instant.toISOString().replace(/[-:]|\.\d+/g, "")}`;
    await move(last && !hasEnded(last) ? { at: now, runId } : { at: now, runId: id, unsent: true });
  }
}

function cursorName({ name }: Schedule): string {
  return `schedule:${name}`;
}

function ignoreConflict(error: unknown): void {
  if (!(error instanceof StoreError && error.code === "conflict")) throw error;
}
