import type { Limits, RunEvent, RunResult, Troupe, Wait } from "../../../mod.ts";
import type { Context } from "../command.ts";
import { exitCodeOf } from "../exit.ts";
import { LIMIT_FLAG } from "../flags.ts";
import { oneLine } from "../terminal/text.ts";
import { askApproval, type Decision } from "./approval.ts";
import { commandLineFor, explainWaits, showTotals, warnIfCutShort } from "./outcome.ts";
import { type Begin, watch } from "./watch.ts";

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
  const { style } = terminal;
  const signal = context.interruption();
  const start = Date.now();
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
      return await askApproval(terminal, keyboard, wait);
    } finally {
      keyboard.close();
    }
  }

  const carry = { limits: flags.limit, signal, onEvent };
  const result = await watch(begin, {
    terminal,
    troupe,
    carry,
    ask: terminal.isInteractive ? ask : undefined,
  });
  const { status, error, runId } = result;
  const commandLine = commandLineFor(troupe, flags);
  if (error && status === "failed") terminal.error(error.message);
  showTotals(terminal, result, Date.now() - start);
  if (troupe.store.location === "memory") {
    if (status === "waiting") {
      terminal.warn("The run needs an approval, and a store in memory cannot keep it until then.");
    }
  } else if (status === "waiting") explainWaits(terminal, result, commandLine);
  else if (status !== "completed") terminal.note(style.dim(`To go on: ${commandLine("resume", runId)}`));
  return result;
}
