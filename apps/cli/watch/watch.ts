import type { CarryOptions, Run, RunEvent, RunResult, Troupe, Wait } from "../../../mod.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { AnswerPrinter } from "./answer_printer.ts";
import type { Decision } from "./approval.ts";
import { Progress } from "./progress.ts";
import { spin } from "./spinner.ts";

/** Starts a run, or takes one up. */
export type Begin = (options: CarryOptions) => Run;

export interface WatchOptions {
  readonly terminal: Terminal;
  readonly troupe: Troupe;
  /** Given to the run, and again after each answer. */
  readonly carry: CarryOptions;
  /** Without it, a run that needs an answer is left waiting. */
  readonly ask?: (wait: Wait) => Promise<Decision>;
  /** Shows only that something is under way. */
  readonly quiet?: boolean;
}

/** Shows a run as it goes, and sees it through the approvals that are given on the spot. */
export async function watch(
  begin: Begin,
  { terminal, troupe, carry, ask, quiet }: WatchOptions,
): Promise<RunResult> {
  const answer = new AnswerPrinter(terminal, troupe);
  const progress = new Progress(terminal);

  function onEvent(event: RunEvent): void {
    carry.onEvent?.(event);
    if (quiet) return;
    answer.hear(event);
    progress.hear(event);
  }

  async function follow(begin: Begin): Promise<RunResult> {
    const stop = spin(terminal, () => progress.doing);
    try {
      return await begin({ ...carry, onEvent }).result;
    } finally {
      stop();
      terminal.endLine();
    }
  }

  let result = await follow(begin);
  while (ask && result.status === "waiting") {
    const { runId, waiting: [wait] } = result;
    const decision = await ask(wait);
    if (decision === "later") break;
    result = await (decision === "cancel"
      ? troupe.cancel(runId)
      : follow((options) =>
        troupe.answer(runId, decision, options)
      ));
  }
  if (!quiet) answer.finish(result);
  return result;
}
