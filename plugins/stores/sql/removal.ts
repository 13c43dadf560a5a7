import type { NewRun, RunRecord } from "../../../core/contracts/store.ts";
import { parseTime, runLive } from "../rules.ts";
import { inBatches } from "./batches.ts";
import { Damaged, toColumn } from "./columns.ts";
import { sweep } from "./message_lists.ts";
import { isLive, lock, RECORD, recordOf, type RunRow } from "./runs.ts";
import { all, change, type Database, join, one, type Script, sql } from "./script.ts";

export function* removeRun(runId: string): Script<boolean> {
  const run = yield* lock(runId);
  if (!run) return false;
  if (isLive(run)) throw runLive(runId);
  yield sql`DELETE FROM troupe.runs WHERE no = ${run.no}`;
  return true;
}

type Found = Pick<RunRow, "no" | "details">;
type Spare = (run: RunRecord) => boolean;

/** Looks for runs without a lock, and removes a few at a time. */
export async function prune(db: Database, before: string, spare?: Spare): Promise<number> {
  // The expression keeps the planner on the runs' numbers, where each batch goes on from the last.
  const ended = sql`status || '' IN ('completed', 'failed', 'cancelled') AND updated_at < ${
    parseTime(before)
  }`;
  let [removed, after] = [0, 0];
  await inBatches(async (size) => {
    const next = join([
      `SELECT ${spare ? RECORD : "no, details"} FROM troupe.runs WHERE`,
      ended,
      sql`AND no > ${after} ORDER BY no LIMIT ${size}`,
    ]);
    const found = await db.read(() => all<RunRow>(next));
    if (!found.length) return false;
    const last = found.at(-1)!.no;
    const spared = await db.read(() => toSpare(found, spare));
    const removal = join([
      "DELETE FROM troupe.runs WHERE",
      ended,
      sql`AND no >= ${found[0].no} AND no <= ${last}`,
      spared.length ? `AND no NOT IN (${spared})` : "",
    ]);
    if (spared.length < found.length) removed += await db.write(() => change(removal));
    after = last;
    return found.length === size;
  });
  await db.write(() => change(sql`DELETE FROM troupe.cursors WHERE keep_until <= ${Date.now()}`));
  await sweepAll(db);
  return removed;
}

/** The numbers of those that stay. A parent is older than its child, so its own fate is known by then. */
function* toSpare(found: readonly RunRow[], spare: Spare | undefined): Script<number[]> {
  const going = new Set<number>();
  for (const row of found) {
    if (spare && isSpared(row, spare)) continue;
    const { no, details } = row;
    const { parent }: Partial<NewRun> = JSON.parse(details ?? "{}");
    const stays = parent?.started &&
      (yield* one<Found>(
        sql`SELECT no FROM troupe.runs WHERE id = ${toColumn(parent.runId)} AND no < ${no}`,
      ));
    if (!stays || going.has(stays.no)) going.add(no);
  }
  return found.map(({ no }) => no).filter((no) => !going.has(no));
}

/** A damaged run cannot be asked about, and must not keep all later ones from being pruned. */
function isSpared(row: RunRow, spare: Spare): boolean {
  try {
    return spare(recordOf(row));
  } catch (error) {
    if (error instanceof Damaged) return true;
    throw error;
  }
}

/** Removes the messages that nothing refers to. */
export function sweepAll(db: Database): Promise<void> {
  return inBatches((size) => db.write(() => sweep(size)));
}
