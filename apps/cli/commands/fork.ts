import type { Command } from "../command.ts";
import { wholeNumber } from "../flags.ts";
import { BY_FLAG, currentUser } from "../signed.ts";
import { CARRY_FLAGS, type CarryFlags, runInTerminal } from "../watch/run_in_terminal.ts";

interface Flags extends CarryFlags {
  readonly at: number;
  readonly runId?: string;
  readonly by?: string;
}

const command: Command<Flags> = {
  details:
    "What came after that point is done anew, with today's config. It asks before it repeats a side effect.",
  arguments: { "<run>": "The run to start from" },
  options: {
    "--at <seq>": {
      help: 'The last event to keep, as "runs show" numbers them',
      required: true,
      parse: wholeNumber(),
    },
    "--run-id <id>": "The new run's id (default: a random one)",
    ...BY_FLAG,
    ...CARRY_FLAGS,
  },
  examples: ["troupe fork order-42 --at 5 --model openai/gpt-6-luna"],
  async run(context) {
    const { args: [source], flags: { at, runId, model, by = currentUser() } } = context;
    const troupe = await context.open();
    return runInTerminal(context, troupe, (carry) => troupe.fork(source, { ...carry, at, runId, model, by }));
  },
};

export default command;
