import type { Command } from "../command.ts";
import { CARRY_FLAGS, type CarryFlags, runInTerminal } from "../watch/run_in_terminal.ts";

const command: Command<CarryFlags> = {
  details: "The run must have ended. Each tool's or step's undo runs once, newest first.",
  arguments: { "<run>": "The run's id" },
  options: CARRY_FLAGS,
  examples: ["troupe undo order-42"],
  async run(context) {
    const troupe = await context.open();
    return runInTerminal(context, troupe, (carry) => troupe.undo(context.args[0], carry));
  },
};

export default command;
