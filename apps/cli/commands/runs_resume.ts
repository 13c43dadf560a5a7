import type { Command } from "../command.ts";
import { onManyRuns, type SelectionFlags } from "../many_runs.ts";

const command: Command<SelectionFlags> = {
  details: "It takes only failed runs, and leaves the work to workers. It needs at least one filter.",
  examples: [
    "troupe runs resume --code provider_auth",
    "troupe runs resume --name triage --since 2h --dry-run",
  ],
  ...onManyRuns("resume"),
};

export default command;
