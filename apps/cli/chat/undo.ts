import type { RunInfo, Troupe } from "../../../mod.ts";
import { clip } from "../terminal/text.ts";
import { showUndone } from "../watch/outcome.ts";
import { undoingOf } from "../watch/undoing.ts";
import type { Conversation } from "./conversation.ts";

/** Takes back the latest turn that changed something, and has the next message tell the agent so. */
export async function undoTurn(chat: Conversation): Promise<void> {
  const { troupe, terminal } = chat;
  for (const turn of await chat.turns()) {
    if (!mayHaveAnUndo(troupe, turn)) continue;
    const before = await undoingOf(troupe, turn.runId);
    if (before.isFinished) continue;
    const { error, notUndone } = await chat.undo(turn.runId);
    const { isFinished, calls: all } = await undoingOf(troupe, turn.runId);
    const calls = all.slice(before.calls.length);
    for (const call of calls) terminal.print(clip(`Undid ${call}`, terminal.outWidth));
    if (calls.length) chat.preface.push(`I have undone these calls of yours:\n${calls.join("\n")}`);
    showUndone(terminal, { notUndone });
    if (!isFinished) return terminal.error(error?.message ?? "The undo is not finished. /undo takes it up.");
    if (calls.length) return;
  }
  terminal.print("There is nothing to undo.");
}

/** A workflow's steps are not among a run's tools, so only trying tells. */
function mayHaveAnUndo({ tools, workflows }: Troupe, { name, toolsUsed }: RunInfo): boolean {
  return workflows.has(name) || toolsUsed.some((tool) => tools.has(tool) && tools.get(tool).undo);
}
