import type { Letter } from "../../../core/contracts/store.ts";
import { runMissing } from "../rules.ts";
import { parse, toColumn } from "./columns.ts";
import { lock, sendToBackground } from "./runs.ts";
import { all, change, type Script, sql } from "./script.ts";

export function* post(runId: string, letter: Letter, background: boolean): Script<boolean> {
  const run = yield* lock(runId);
  if (!run) throw runMissing(runId);
  const added = yield* change(sql`
    INSERT INTO troupe.letters
    VALUES (${run.no}, ${toColumn(letter.id)}, ${run.letters}, ${JSON.stringify(letter)})
    ON CONFLICT DO NOTHING`);
  if (!added) return false;
  // The count is on the run's row, so that an owner who locks it to leave cannot miss this letter.
  yield sql`UPDATE troupe.runs SET letters = letters + 1 WHERE no = ${run.no}`;
  if (background) yield* sendToBackground(run, run.status === "waiting");
  return true;
}

export function* read(runId: string, count: number): Script<Letter[]> {
  const rows = yield* all<{ letter: string }>(sql`
    SELECT letter FROM troupe.runs JOIN troupe.letters ON run = no
    WHERE runs.id = ${toColumn(runId)} AND place >= ${count} ORDER BY place`);
  return rows.map(({ letter }) => parse<Letter>(letter, `mail of run "${runId}"`));
}
