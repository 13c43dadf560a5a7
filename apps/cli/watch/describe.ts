import type { JsonObject, RunInfo, Wait } from "../../../mod.ts";
import type { Style } from "../terminal/style.ts";
import { oneLine } from "../terminal/text.ts";
import { utc } from "../terminal/units.ts";

/** No line shows more of a text than this, so the rest need not be cleaned. */
const LONGEST_EXCERPT = 400;

/** The start of a text from outside, on one line. */
export function excerpt(text: string): string {
  const start = oneLine(text.slice(0, LONGEST_EXCERPT)).toWellFormed();
  return text.length > LONGEST_EXCERPT ? `${start}…` : start;
}

/** As in `refund(order: "42", amount: 10)`. */
export function describeCall(tool: string, args: JsonObject): string {
  const pairs = Object.entries(args).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return excerpt(`${tool}(${pairs.join(", ")})`);
}

/** As in `review › writer`. */
export function describePath(path: readonly string[]): string {
  return oneLine(path.join(" › "));
}

/** As in `approval: refund` and `signal: carrier`. */
export function describeWait(wait: Omit<Wait, "path">): string {
  const { kind, tool, question, of, signal, signalKey, childId, expiresAt } = wait;
  const subject = kind === "timer" ? utc(expiresAt!) : question ?? signal ?? tool;
  const which = signalKey ?? childId;
  return excerpt(
    `${kind.replace("_", " ")}${of ? " to an approver" : ""}: ${subject}${which ? ` (${which})` : ""}`,
  );
}

/** Whom a run is for and where it comes from, as in `user ada`, `tenant=acme` and `fork of r1 at 9`. */
export function describeOrigin({ userId, labels = {}, parent }: RunInfo): string[] {
  return [
    ...userId ? [`user ${userId}`] : [],
    ...Object.entries(labels).map(([name, value]) => `${name}=${value}`),
    ...parent
      ? [parent.started ? `child of ${parent.runId}` : `fork of ${parent.runId} at ${parent.seq}`]
      : [],
  ];
}

/** A run whose process has died is stored as `running`, which would mislead a person. */
export function statusOf({ status, interrupted }: RunInfo): string {
  return interrupted ? "interrupted" : status;
}

export function paintStatus(style: Style, status: string): string {
  const colours: Readonly<Record<string, keyof Style>> = {
    completed: "green",
    failed: "red",
    interrupted: "red",
    waiting: "yellow",
    running: "cyan",
  };
  return style[colours[status] ?? "dim"](status);
}
