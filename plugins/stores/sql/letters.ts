import type { Letter } from "../../../core/contracts/store.ts";
import { runMissing } from "../rules.ts";
import { parse, toColumn } from "./columns.ts";
import { lock, sendToBackground } from "./runs.ts";
import { all, change, type Script, sql } from "./script.ts";

export function* post(runId: string, letter: Letter, background: boolean): Script<boolean> {
  const run = yield* lock(runId);
  if (!run) throw runMissing(runId);
  const added = yield* change(sql`
    INSERT INTO troupe.commands
    VALUES (${run.no}, ${toColumn(letter.id)}, ${run.commands}, ${JSON.stringify(letter)})
    ON CONFLICT DO NOTHING`);
  if (!added) return false;
  // The count is on the run's row, so that an owner who locks it to leave cannot miss this letter.
  yield sql`UPDATE troupe.runs SET commands = commands + 1 WHERE no = ${run.no}`;
  if (background) yield* sendToBackground(run, run.status === "waiting");
  return true;
}

export function* read(runId: string, count: number): Script<Letter[]> {
  const rows = yield* all<{ command: string }>(sql`
    SELECT command FROM troupe.runs JOIN troupe.commands ON run = no
    WHERE runs.id = ${toColumn(runId)} AND place >= ${count} ORDER BY place`);
  return rows.map(({ command }) => parse<Letter>(command, `command of run "${runId}"`));
}
