import type { RunResult, RunStatus, StopReason, Troupe } from "../../../mod.ts";
import type { CommonFlags } from "../flags.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { oneLine, shellWord, wrap } from "../terminal/text.ts";
import { describeUsage, duration } from "../terminal/units.ts";
import { describeCall, excerpt, paintStatus } from "./describe.ts";

const CUT_SHORT: Readonly<Partial<Record<StopReason, string>>> = {
  max_iterations: "The run stopped at max_iterations, so the answer may be unfinished.",
  max_tokens: "The answer was cut off at the model's max_tokens.",
  refusal: "The model refused to answer (refusal).",
};

/** Writes the command line that does something to a run. */
export type CommandLine = (...words: string[]) => string;

/** The command lines find the config and the store that this command has. */
export function commandLineFor({ store }: Troupe, flags: CommonFlags): CommandLine {
  const place = [
    ...flags.config ? ["-c", flags.config] : [],
    ...flags.store ? ["--store", store.location] : [],
  ];
  return (...words) => ["troupe", ...words, ...place].map(shellWord).join(" ");
}

/** How a run stands, how long it took and what it used. A narrow terminal breaks the line between two of them. */
function showTotals(terminal: Terminal, { status, usage }: RunResult, ms: number): void {
  const { style } = terminal;
  const [first, ...rest] = wrap(
    [status, duration(ms), describeUsage({ ...usage, cachedTokens: 0 })].join(" · "),
    terminal.width,
    " · ",
  );
  terminal.note(paintStatus(style, status) + style.dim([first.slice(status.length), ...rest].join("\n")));
}

/** A run that failed says so in its error. */
export function warnIfCutShort(terminal: Terminal, { status, stopReason }: RunResult): void {
  const warning = status === "completed" && stopReason && CUT_SHORT[stopReason];
  if (warning) terminal.warn(warning);
}

/** Names what may have taken effect. A run that has not ended shows its doubts as waits. */
export function warnOfDoubts(terminal: Terminal, { status, waiting, mayHaveActed = [] }: RunResult): void {
  const doubts = waiting.filter(({ kind }) => kind === "in_doubt");
  for (const { tool, arguments: args, error } of hasStopped(status) ? doubts : []) {
    const call = Object.keys(args).length ? describeCall(tool, args) : tool;
    terminal.warn(`${call} ${error ? "failed" : "was under way"}, and may have taken effect.`);
  }
  for (const name of mayHaveActed.filter((name) => !doubts.some(({ tool }) => tool === name))) {
    terminal.warn(`${oneLine(name)} did not succeed, and may have taken effect.`);
  }
}

/** Such a run waits for nothing: what it lists as waiting is what may have taken effect. */
export function hasStopped(status: RunStatus): boolean {
  return status === "cancelled" || status === "failed";
}

export function showUndone(
  terminal: Terminal,
  { undone, notUndone }: Pick<RunResult, "undone" | "notUndone">,
): void {
  if (undone?.length) terminal.note(`Undone: ${oneLine(undone.join(", "))}`);
  if (notUndone?.length) terminal.warn(`Not undone, for lack of an undo: ${oneLine(notUndone.join(", "))}`);
}

/** Shows the pages that an answer draws on. An address is never cut, so that it can be followed. */
export function showCitations(terminal: Terminal, { citations = [] }: RunResult): void {
  const { dim } = terminal.style;
  if (citations.length) terminal.note(dim("Sources:"));
  for (const { url, title } of citations) {
    terminal.note(`  ${title ? `${excerpt(title)} ${dim("·")} ` : ""}${dim(oneLine(url))}`);
  }
}

/** What a person should know of how a run ended, besides its answer. */
export function showOutcome(terminal: Terminal, result: RunResult, ms: number): void {
  if (result.status === "completed") showCitations(terminal, result);
  if (result.status === "failed" && result.error) terminal.error(result.error.message);
  warnOfDoubts(terminal, result);
  showUndone(terminal, result);
  showTotals(terminal, result, ms);
}
