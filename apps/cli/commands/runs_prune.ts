import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { ageInMs } from "../flags.ts";
import { counted } from "../terminal/units.ts";

const USUAL_AGE = "30d";

const command: Command<{ readonly olderThan?: number }> = {
  details: "Runs that are under way or waiting stay, and so do sessions and memories.",
  options: {
    "--older-than <age>": {
      help: `How long ago they ended, as in 12h or 2w (default: ${USUAL_AGE})`,
      parse: ageInMs,
    },
  },
  examples: ["troupe runs prune --older-than 7d"],
  async run({ flags: { olderThan = ageInMs(USUAL_AGE), json }, terminal, open }) {
    const before = new Date(Math.max(0, Date.now() - olderThan));
    const removed = await (await open({ recordsOnly: true })).runs.prune(before);
    if (json) terminal.printJson({ removed, before: before.toISOString() });
    else terminal.print(`Removed ${counted(removed, "run")} that ended before ${before.toISOString()}.`);
    return EXIT.ok;
  },
};

export default command;
