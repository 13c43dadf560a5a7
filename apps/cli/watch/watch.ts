import {
  ConfigurationError,
  type DriveOptions,
  type Run,
  type RunEvent,
  type RunResult,
  type Troupe,
  TroupeError,
  type Wait,
} from "../../../mod.ts";
import { isForAPerson } from "../../waits.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { AnswerPrinter } from "./answer_printer.ts";
import { currentUser } from "../signed.ts";
import type { Decision } from "./asking.ts";
import { Progress } from "./progress.ts";
import { spin } from "./spinner.ts";
import { showWait } from "./waits.ts";

/** Starts a run, or takes one up. */
export type Begin = (options: DriveOptions) => Run;

export interface WatchOptions {
  readonly terminal: Terminal;
  readonly troupe: Troupe;
  /** Given to the run, and again after each answer. */
  readonly carry: DriveOptions;
  /** Without it, a run that needs an answer is left waiting. */
  readonly ask?: (wait: Wait) => Promise<Decision>;
  /** Which waits to ask about. Default: all that a person can answer. */
  readonly asksAbout?: (wait: Wait) => boolean;
  /** Goes on beside the run until that ends or waits, and is waited for. */
  readonly alongside?: (run: Run) => Promise<void>;
  /** What to leave out: the answer, or all but the sign that something is under way. */
  readonly hides?: "answer" | "all";
}

/** Shows a run as it goes, and sees it through the waits that are answered on the spot. */
export async function watch(begin: Begin, options: WatchOptions): Promise<RunResult> {
  const { terminal, troupe, carry, ask, asksAbout = isForAPerson, alongside, hides } = options;
  const answer = hides ? undefined : new AnswerPrinter(terminal, troupe);
  const progress = new Progress(terminal);

  function onEvent(event: RunEvent): void {
    carry.onEvent?.(event);
    answer?.hear(event);
    if (hides !== "all") progress.hear(event);
  }

  async function follow(begin: Begin): Promise<RunResult> {
    const run = begin({ ...carry, onEvent });
    const stop = spin(terminal, () => progress.doing);
    await Promise.allSettled([run.result, alongside?.(run)]);
    stop();
    terminal.endLine();
    return run.result;
  }

  /** Gives nothing where the wait is left for later. */
  async function settle(runId: string, wait: Wait): Promise<RunResult | undefined> {
    showWait(terminal, wait);
    for (;;) {
      try {
        const decision = await ask!(wait);
        if (decision === "later") return undefined;
        if (decision === "cancel") return await troupe.cancel(runId);
        return await follow((given) =>
          troupe.answer(runId, { id: wait.id, by: currentUser(), ...decision }, given)
        );
      } catch (error) {
        if (error instanceof ConfigurationError) terminal.error(error.message);
        else if (error instanceof TroupeError && error.code === "conflict") return await overtaken(runId);
        else throw error;
      }
    }
  }

  async function overtaken(runId: string): Promise<RunResult> {
    terminal.warn("That answer does not count: the wait has expired, or was ended from elsewhere.");
    const run = await troupe.runs.get(runId);
    return run.status === "waiting" ? follow((given) => troupe.resume(runId, given)) : run;
  }

  let result = await follow(begin);
  while (ask && result.status === "waiting") {
    const wait = result.waiting.find(asksAbout);
    const next = wait && await settle(result.runId, wait);
    if (!next) break;
    result = next;
  }
  answer?.finish(result);
  return result;
}
