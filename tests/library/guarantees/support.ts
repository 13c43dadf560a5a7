import { cutAfter, entriesIn } from "../../support/team.ts";

/** Puts a run back as a crash would have left it, just after the first entry that fits. */
export async function crashAfter(team, runId, fits) {
  const exported = await team.runs.export(runId);
  const index = entriesIn(exported).findIndex(fits);
  if (index < 0) throw new Error(`No entry fits ${fits}`);
  await team.runs.delete(runId);
  await team.runs.import(cutAfter(exported, index + 1));
}

export const waitsOf = ({ waiting }) => waiting.map(({ kind, tool }) => `${kind} ${tool}`);
