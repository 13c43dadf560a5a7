import type { Limits, RunEvent, RunResult, Troupe, Wait } from "../../../mod.ts";
import type { Context } from "../command.ts";
import { exitCodeOf } from "../exit.ts";
import { LIMIT_FLAG } from "../flags.ts";
import { oneLine } from "../terminal/text.ts";
import { askPerson, type Decision } from "./asking.ts";
import { commandLineFor, showOutcome, warnIfCutShort } from "./outcome.ts";
import { undoingOf } from "./undoing.ts";
import { explainWaits } from "./waits.ts";
import { type Begin, watch, type WatchOptions } from "./watch.ts";

/** The flags of every command that carries a run on. */
export interface CarryFlags {
  readonly limit?: Limits;
  readonly events?: boolean;
}

export const CARRY_FLAGS = { ...LIMIT_FLAG, "--events": "Print each event as a line of JSON" };

const TYPE_AHEAD_MS = 100;

/** Carries a run as far as it goes, reports it as the flags ask, and resolves to the exit code. */
export async function runInTerminal(
  context: Context<CarryFlags>,
  troupe: Troupe,
  begin: Begin,
): Promise<number> {
  const { flags, terminal } = context;
  const result =
    await (flags.json || flags.events ? forProgram(context, begin) : forPerson(context, troupe, begin));
  warnIfCutShort(terminal, result);
  return exitCodeOf(result.status);
}

/** Prints the events or the result as JSON. */
export async function forProgram(
  { flags, terminal, interruption }: Context<CarryFlags>,
  begin: Begin,
): Promise<RunResult> {
  const onEvent = (event: RunEvent): void => flags.events ? terminal.printJson(event) : undefined;
  const result = await begin({ limits: flags.limit, signal: interruption(), onEvent }).result;
  if (flags.json) terminal.printJson(result);
  return result;
}

async function forPerson(context: Context<CarryFlags>, troupe: Troupe, begin: Begin): Promise<RunResult> {
  const { flags, terminal } = context;
  const start = Date.now();
  const result = await watchInTerminal(context, troupe, begin);
  const commandLine = commandLineFor(troupe, flags);
  showOutcome(terminal, result, Date.now() - start);
  if (troupe.store.location === "memory") {
    if (result.status === "waiting") {
      terminal.warn("The run has to wait, and a store in memory cannot keep it.");
    }
  } else if (result.status === "waiting") {
    const { labels } = await troupe.runs.get(result.runId);
    explainWaits(terminal, { ...result, labels }, commandLine);
  } else if (result.status === "running") terminal.note("The run goes on in another process.");
  else if (await isResumable(troupe, result)) {
    terminal.note(terminal.style.dim(`To go on: ${commandLine("resume", result.runId)}`));
  }
  return result;
}

/** What has been undone never goes forward again. */
async function isResumable(troupe: Troupe, { runId, status, error, undone }: RunResult): Promise<boolean> {
  if (status !== "cancelled") return status === "failed" && (!undone || error?.code === "undo_failed");
  if (!undone) return true;
  const { isFinished, isOfWholeRun } = await undoingOf(troupe, runId);
  return !(isFinished && isOfWholeRun);
}

/** Shows a run as it goes, and at a terminal asks what it needs to know. */
export function watchInTerminal(
  context: Context<CarryFlags>,
  troupe: Troupe,
  begin: Begin,
  hides?: WatchOptions["hides"],
): Promise<RunResult> {
  const { flags, terminal } = context;
  const { style } = terminal;
  const signal = context.interruption();
  let isIntroduced = false;

  // The id comes first, so that it is on the screen after a crash.
  function onEvent(event: RunEvent): void {
    if (isIntroduced || event.type !== "run.started" && event.type !== "run.resumed") return;
    isIntroduced = true;
    terminal.note(
      `${style.cyan("●")} ${style.bold(oneLine(event.name))} ${style.dim(`· run ${oneLine(event.runId)}`)}`,
    );
  }

  async function ask(wait: Wait): Promise<Decision> {
    const keyboard = new (await import("../terminal/keyboard.ts")).Keyboard(signal);
    try {
      // Keys that were pressed during the run arrive now, and must not pass for an answer.
      await new Promise((resolve) => setTimeout(resolve, TYPE_AHEAD_MS));
      return await askPerson(terminal, keyboard, wait);
    } finally {
      keyboard.close();
    }
  }

  const carry = { limits: flags.limit, signal, onEvent };
  return watch(begin, { terminal, troupe, carry, hides, ask: terminal.isInteractive ? ask : undefined });
}
