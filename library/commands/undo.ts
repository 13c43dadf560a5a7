import { conflict } from "../../core/data/errors.ts";
import { hasEnded } from "../../core/data/result.ts";
import { Projection } from "../../core/journal/projection.ts";
import type { Signed } from "../api/protection.ts";
import type { Submission } from "../driver/drive.ts";
import type { Runner } from "../driver/runner.ts";
import { auditEntry } from "./audit_entry.ts";
import { resume } from "./resume.ts";
import { type Sender, submitAt } from "./submit.ts";

/** Takes back what a run that has ended did. Asked again, it does only what is left. A parent's undo is not `signed`. */
export async function undo(
  runner: Runner,
  runId: string,
  sender: Sender,
  signed?: Signed,
): Promise<Submission> {
  const record = await runner.find(runId);
  const { entries } = await runner.executions.read(record);
  const commands = hasEnded(record) ? [] : await runner.store.commands(runId, 0);
  const isQueued = commands.some((command) => command.type === "undo" && command.seq === entries.length);
  const { beforeUndo, undosLeft } = new Projection(runId, entries);
  if (isQueued || beforeUndo) {
    const isDone = hasEnded(record) && undosLeft === 0;
    return isDone ? { runId, isDone } : await resume(runner, runId, sender);
  }
  if (!hasEnded(record)) {
    throw conflict(`The run "${runId}" is ${record.status}. Let it end, or cancel it, and then undo it.`);
  }
  const submitted = await submitAt(runner, record, {
    commandFor: () => ({ type: "undo", id: `undo:${record.version}:${entries.length}`, seq: entries.length }),
    auditOf: () => signed && auditEntry("undid", signed.by, record),
  }, { ...sender, options: { ...sender.options, undo: true } });
  if (submitted !== "stale") return submitted;
  throw conflict(`The run "${runId}" has changed meanwhile. Look at it again.`);
}
