import type { ErrorCode } from "../../mod.ts";
import type { Command } from "./command.ts";
import { EXIT } from "./exit.ts";
import { wholeNumber } from "./flags.ts";
import { FILTER_FLAGS, type FilterFlags, filterOf } from "./run_filters.ts";
import { counted } from "./terminal/units.ts";

export interface SelectionFlags extends FilterFlags {
  readonly code?: ErrorCode;
  readonly limit?: number;
  readonly dryRun?: boolean;
}

const WORDS = {
  resume: { takes: "failed", done: (runs: string): string => `Left ${runs} to the workers.` },
  cancel: { takes: "unfinished", done: (runs: string): string => `Cancelled ${runs}.` },
};

/** What `runs resume` and `runs cancel` share. They print the runs' ids, one on each line. */
export function onManyRuns(verb: "resume" | "cancel"): Pick<Command<SelectionFlags>, "options" | "run"> {
  return {
    options: {
      ...FILTER_FLAGS,
      "--code <code>": "Only those whose error has this code, such as provider_auth",
      "--limit <count>": { help: "Only so many, the newest (default: all)", parse: wholeNumber() },
      "--dry-run": "Change nothing, and only list them",
    },
    async run({ flags, terminal, open }) {
      const { code, limit, dryRun, json } = flags;
      // A resume checks each run against the team.
      const { runs } = await open({ recordsOnly: verb === "cancel" || dryRun });
      const selected = await runs[verb]({ ...filterOf(flags), code, limit, dryRun });
      const { runIds, skipped = [] } = selected;
      const exitCode = skipped.length && !dryRun ? EXIT.failed : EXIT.ok;
      if (json) {
        terminal.printJson(selected);
        return exitCode;
      }
      const count = counted(runIds.length, "run");
      if (runIds.length) terminal.print(terminal.safe(runIds.join("\n")));
      for (const { runId, reason } of skipped) terminal.warn(`Skipped ${runId}. ${reason}`);
      if (!runIds.length && !skipped.length) terminal.note(`No ${WORDS[verb].takes} run matches.`);
      else terminal.note(dryRun ? `This would ${verb} ${count}.` : WORDS[verb].done(count));
      return exitCode;
    },
  };
}
