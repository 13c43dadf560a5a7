import type { RunEvent, Troupe } from "../../../mod.ts";
import { describeCall } from "./describe.ts";

/** How far the latest undo of a run has come. */
export interface Undoing {
  /** Whether all that has an undo is undone. The run's status does not tell, as an undo leaves it as it was. */
  readonly isFinished: boolean;
  /** Whether it is of the whole run, and not of one workflow inside it. */
  readonly isOfWholeRun: boolean;
  /** The calls and steps that it has undone, each on a line. */
  readonly calls: readonly string[];
}

export async function undoingOf({ runs }: Troupe, runId: string): Promise<Undoing> {
  const events = await Array.fromAsync(runs.events(runId));
  const start = events.findLast((event) => event.type === "undo.started");
  const done = events.filter((event) => event.type === "undo.completed").filter(({ seq }) =>
    seq > start!.seq
  );
  return {
    isFinished: done.length === start?.undo.length,
    isOfWholeRun: start?.path.length === 0,
    calls: done.map((undo) => callOf(undo, events)),
  };
}

/** An undo's key starts with that of its call. */
function callOf({ key, tool }: RunEvent & { type: "undo.completed" }, events: readonly RunEvent[]): string {
  const call = events.findLast((event) => event.type === "tool.started" && key.startsWith(`${event.key}:`));
  return call?.type === "tool.started" ? describeCall(tool, call.arguments) : tool;
}
