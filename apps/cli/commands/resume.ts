import type { Command } from "../command.ts";
import { CARRY_FLAGS, type CarryFlags, runInTerminal } from "../watch/run_in_terminal.ts";

const command: Command<CarryFlags> = {
  details:
    "Nothing that was recorded is done again. A wait whose time is up ends. A completed run prints its result once more.",
  arguments: { "<run>": "The run's id" },
  options: CARRY_FLAGS,
  examples: ["troupe resume order-42", "troupe resume order-42 --limit cost_usd=5"],
  async run(context) {
    const { args: [runId], flags: { model } } = context;
    const troupe = await context.open();
    return runInTerminal(context, troupe, (carry) => troupe.resume(runId, { ...carry, model }));
  },
};

export default command;
