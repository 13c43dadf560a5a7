import { parseTime, runLive } from "../rules.ts";
import { inBatches } from "./batches.ts";
import { sweep } from "./message_lists.ts";
import { isLive, lock } from "./runs.ts";
import { all, change, type Database, join, type Script, sql } from "./script.ts";

export function* removeRun(runId: string): Script<boolean> {
  const run = yield* lock(runId);
  if (!run) return false;
  if (isLive(run)) throw runLive(runId);
  yield sql`DELETE FROM troupe.runs WHERE no = ${run.no}`;
  return true;
}

/** Looks for runs without a lock, and removes a few at a time. */
export async function prune(db: Database, before: string): Promise<number> {
  // The expression keeps the planner on the runs' numbers, where each batch goes on from the last.
  const ended = sql`status || '' IN ('completed', 'failed', 'cancelled') AND updated_at < ${
    parseTime(before)
  }`;
  let [removed, after] = [0, 0];
  await inBatches(async (size) => {
    const next = join([
      "SELECT no FROM troupe.runs WHERE",
      ended,
      sql`AND no > ${after} ORDER BY no LIMIT ${size}`,
    ]);
    const found = await db.read(() => all<{ no: number }>(next));
    if (!found.length) return false;
    const last = found.at(-1)!.no;
    removed += await db.write(() =>
      change(join(["DELETE FROM troupe.runs WHERE", ended, sql`AND no >= ${found[0].no} AND no <= ${last}`]))
    );
    after = last;
    return found.length === size;
  });
  await sweepAll(db);
  return removed;
}

/** Removes the messages that nothing refers to. */
export function sweepAll(db: Database): Promise<void> {
  return inBatches((size) => db.write(() => sweep(size)));
}
