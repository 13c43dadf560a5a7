import type { Command } from "../command.ts";
import { onManyRuns, type SelectionFlags } from "../many_runs.ts";

const command: Command<SelectionFlags> = {
  details:
    "It takes pending, running and waiting runs, and returns once they have ended. It needs at least one filter.",
  examples: ["troupe runs cancel --label tenant=acme --status pending"],
  ...onManyRuns("cancel"),
};

export default command;
