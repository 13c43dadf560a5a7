import type { JsonObject, RunStatus } from "../../../mod.ts";
import type { Style } from "../terminal/style.ts";
import { oneLine } from "../terminal/text.ts";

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

export function paintStatus(style: Style, status: string): string {
  const colours: Partial<Record<RunStatus, keyof Style>> = {
    completed: "green",
    failed: "red",
    waiting: "yellow",
    running: "cyan",
  };
  return style[colours[status as RunStatus] ?? "dim"](status);
}
