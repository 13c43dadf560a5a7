import type { Command } from "../command.ts";
import { EXIT, exitCodeOf } from "../exit.ts";
import { BY_FLAG, currentUser } from "../signed.ts";
import { commandLineFor, showUndone } from "../watch/outcome.ts";
import { CARRY_FLAGS, type CarryFlags, forProgram, watchInTerminal } from "../watch/run_in_terminal.ts";
import { undoingOf } from "../watch/undoing.ts";
import { explainWaits } from "../watch/waits.ts";
import type { Begin } from "../watch/watch.ts";

const command: Command<Pick<CarryFlags, "events"> & { readonly by?: string }> = {
  details: "The run must have ended. Each tool's or step's undo runs once, newest first.",
  arguments: { "<run>": "The run's id" },
  options: { ...BY_FLAG, "--events": CARRY_FLAGS["--events"] },
  examples: ["troupe undo order-42"],
  async run(context) {
    const { args: [runId], flags, terminal } = context;
    const troupe = await context.open();
    const begin: Begin = (carry) => troupe.undo(runId, { ...carry, by: flags.by ?? currentUser() });
    const isForProgram = flags.json || flags.events;
    const result =
      await (isForProgram ? forProgram(context, begin) : watchInTerminal(context, troupe, begin, "answer"));
    const isWaiting = result.status === "waiting";
    const isFinished = !isWaiting && (await undoingOf(troupe, runId)).isFinished;
    if (!isForProgram) {
      const commandLine = commandLineFor(troupe, flags);
      if (!isFinished && result.error) terminal.error(result.error.message);
      showUndone(terminal, result);
      if (isWaiting) explainWaits(terminal, result, commandLine);
      else if (!isFinished) terminal.note(terminal.style.dim(`To go on: ${commandLine("undo", runId)}`));
      else if (!result.undone?.length) terminal.note("There was nothing to undo.");
    }
    return isFinished ? EXIT.ok : exitCodeOf(result.status);
  },
};

export default command;
