import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { warnOfDoubts } from "../watch/outcome.ts";

const command: Command = {
  details: "It reaches a run in another process, and returns once the run has ended.",
  arguments: { "<run>": "The run's id" },
  examples: ["troupe cancel order-42"],
  async run({ args: [runId], flags, terminal, open }) {
    const result = await (await open({ recordsOnly: true })).cancel(runId);
    if (flags.json) terminal.printJson(result);
    else terminal.note(`Cancelled ${terminal.safe(runId)}.`);
    warnOfDoubts(terminal, result);
    return EXIT.ok;
  },
};

export default command;
