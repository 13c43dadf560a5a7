import type { RunResult, StopReason, Troupe } from "../../../mod.ts";
import type { CommonFlags } from "../flags.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { shellWord, wrap } from "../terminal/text.ts";
import { describeUsage, duration } from "../terminal/units.ts";
import { showWait } from "./approval.ts";
import { paintStatus } from "./describe.ts";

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
export function showTotals(terminal: Terminal, { status, usage }: RunResult, ms: number): void {
  const { style } = terminal;
  const [first, ...rest] = wrap(
    [status, duration(ms), describeUsage({ ...usage, cachedTokens: 0 })].join(" · "),
    terminal.width,
    " · ",
  );
  terminal.note(paintStatus(style, status) + style.dim([first.slice(status.length), ...rest].join("\n")));
}

export function warnIfCutShort(terminal: Terminal, { stopReason }: RunResult): void {
  const warning = stopReason && CUT_SHORT[stopReason];
  if (warning) terminal.warn(warning);
}

/** Shows each call that a run waits on, and how to answer it. */
export function explainWaits(
  terminal: Terminal,
  { runId, waiting }: RunResult,
  commandLine: CommandLine,
): void {
  for (const wait of waiting) {
    const ids = waiting.length > 1 ? [runId, wait.id] : [runId];
    showWait(terminal, wait);
    terminal.note(`  ${commandLine("approve", ...ids)}`);
    terminal.note(`  ${commandLine("deny", ...ids)} ${terminal.style.dim("[--reason TEXT]")}`);
  }
}
