import type { RunEvent } from "../../mod.ts";

/** Clients give up on a call that is silent for long, as one long reply would otherwise be. */
const QUIET_MS = 5_000;

/** Turns a run's events into a rising count, each with a line that says what is happening. */
export function progressReporter(
  report: (progress: number, message: string) => void,
): (event: RunEvent) => void {
  let count = 0;
  let reportedAt = Date.now();
  return (event) => {
    if (event.seq === undefined && Date.now() - reportedAt < QUIET_MS) return;
    const message = describe(event);
    if (!message) return;
    reportedAt = Date.now();
    report(++count, message);
  };
}

function describe(event: RunEvent): string | undefined {
  const who = event.path.at(-1);
  switch (event.type) {
    case "step.started":
      return `${who} started`;
    case "text.delta":
    case "thinking.delta":
      return `${who} is replying`;
    case "model.retrying":
      return `${who} is asking its model again`;
    case "tool.started":
    case "tool.progress":
      return `${who} is using ${event.tool}`;
    case "handoff.started":
      return `${who} handed off to ${event.to}`;
    default:
      return undefined;
  }
}
