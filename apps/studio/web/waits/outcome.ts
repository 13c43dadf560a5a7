import { clip } from "../format.ts";
import type { Feed, RunState } from "../run/feed.ts";
import { type Resolution, verdictOf } from "../run/span.ts";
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

/** What became of a wait. */
export interface Outcome {
  readonly words: string;
  /** As the run has recorded it. */
  readonly answer?: Resolution;
}

/** There is none while the wait is open. */
export function outcomeOf({ trace, info, state }: Feed, id: string): Outcome | undefined {
  const record = trace.waits.get(id);
  if (record?.answer) {
    const { answer, wait } = record;
    return { words: [verdictOf(answer, wait.kind), callOutcome(record)].join(" ").trim(), answer };
  }
  const isOpen = info?.waiting.some((wait) => wait.id === id);
  // The doubt of a run that had stopped has no event, so only the run's own list can tell that it is gone.
  const isGone = record ? record.isDropped : !isOpen && state !== "pending" && state !== "running";
  if (isGone || state === "deleted" || state === "cancelled") {
    return { words: "The run took no answer to it." };
  }
  // An answer is in the store before a worker records it.
  if (state === "pending" && !isOpen) {
    return { words: "It has been answered." };
  }
}

function callOutcome({ wait, span, answer }: WaitRecord): string {
  if (span?.kind !== "tool" || !answer!.approved || answer!.value !== undefined) return "";
  if (span.isUndone) return `${wait.tool} was undone.`;
  if (span.status === "completed") return `${wait.tool} returned “${clip(span.text, 100)}”.`;
  if (span.status === "in_doubt") return `${wait.tool} may have taken effect.`;
  return span.status === "failed" ? `${wait.tool} failed: ${clip(span.error ?? "", 120)}` : "";
}
