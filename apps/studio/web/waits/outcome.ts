import { clip } from "../format.ts";
import type { Feed, RunState } from "../run/feed.ts";
import { verdictOf } from "../run/span.ts";
import type { WaitRecord } from "../run/trace.ts";

const RUN_WORDS: Readonly<Record<RunState, string>> = {
  pending: "waits for a worker",
  running: "is at work",
  waiting: "is waiting",
  completed: "has completed",
  failed: "has failed",
  cancelled: "was cancelled",
  interrupted: "has lost its process",
  deleted: "was deleted",
};

export function describeState(state: RunState): string {
  return `The run ${RUN_WORDS[state]}.`;
}

/** What became of a wait, or nothing while it is open. */
export function outcomeOf({ trace, info, state }: Feed, id: string): string | undefined {
  const record = trace.waits.get(id);
  if (record?.answer) {
    return [verdictOf(record.answer, record.wait.kind), callOutcome(record)].join(" ").trim();
  }
  if (record?.isDropped || state === "deleted" || state === "cancelled") return "It was not answered.";
  // An answer is in the store before a worker records it.
  if (state === "pending" && !info!.waiting.some((wait) => wait.id === id)) return "It has been answered.";
}

function callOutcome({ wait, span, answer }: WaitRecord): string {
  if (span?.kind !== "tool" || !answer!.approved || answer!.value !== undefined) return "";
  if (span.isUndone) return `${wait.tool} was undone.`;
  if (span.status === "completed") return `${wait.tool} returned “${clip(span.text, 100)}”.`;
  if (span.status === "in_doubt") return `${wait.tool} may have taken effect.`;
  return span.status === "failed" ? `${wait.tool} failed: ${clip(span.error ?? "", 120)}` : "";
}
