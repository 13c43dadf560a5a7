import type { NewRun } from "../../../core/contracts/store.ts";
import { parseTime, runLive } from "../rules.ts";
import { inBatches } from "./batches.ts";
import { toColumn } from "./columns.ts";
import { sweep } from "./message_lists.ts";
import { isLive, lock } from "./runs.ts";
import { all, change, type Database, join, one, type Script, sql } from "./script.ts";

export function* removeRun(runId: string): Script<boolean> {
  const run = yield* lock(runId);
  if (!run) return false;
  if (isLive(run)) throw runLive(runId);
  yield sql`DELETE FROM troupe.runs WHERE no = ${run.no}`;
  return true;
}

interface Found {
  readonly no: number;
  readonly details: string | null;
}

/** Looks for runs without a lock, and removes a few at a time. */
export async function prune(db: Database, before: string, keepDoubts = false): Promise<number> {
  // The expression keeps the planner on the runs' numbers, where each batch goes on from the last.
  const ended = sql`status || '' IN ('completed', 'failed', 'cancelled') AND updated_at < ${
    parseTime(before)
  } AND needs_person <= ${keepDoubts ? 0 : 1}`;
  let [removed, after] = [0, 0];
  await inBatches(async (size) => {
    const next = join([
      "SELECT no, details FROM troupe.runs WHERE",
      ended,
      sql`AND no > ${after} ORDER BY no LIMIT ${size}`,
    ]);
    const found = await db.read(() => all<Found>(next));
    if (!found.length) return false;
    const last = found.at(-1)!.no;
    const spared = await db.read(() => childrenToSpare(found));
    const removal = join([
      "DELETE FROM troupe.runs WHERE",
      ended,
      sql`AND no >= ${found[0].no} AND no <= ${last}`,
      spared.length ? `AND no NOT IN (${spared})` : "",
    ]);
    removed += await db.write(() => change(removal));
    after = last;
    return found.length === size;
  });
  await db.write(() => change(sql`DELETE FROM troupe.cursors WHERE keep_until <= ${Date.now()}`));
  await sweepAll(db);
  return removed;
}

/** The numbers of those whose parent stays. A parent is older than its child, so its own fate is known by then. */
function* childrenToSpare(found: readonly Found[]): Script<number[]> {
  const going = new Set<number>();
  for (const { no, details } of found) {
    const { parent }: Partial<NewRun> = JSON.parse(details ?? "{}");
    const stays = parent?.started &&
      (yield* one<Found>(
        sql`SELECT no FROM troupe.runs WHERE id = ${toColumn(parent.runId)} AND no < ${no}`,
      ));
    if (!stays || going.has(stays.no)) going.add(no);
  }
  return found.map(({ no }) => no).filter((no) => !going.has(no));
}

/** Removes the messages that nothing refers to. */
export function sweepAll(db: Database): Promise<void> {
  return inBatches((size) => db.write(() => sweep(size)));
}
