import type { Labels, UsageQuery, UsageTotal } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { labelFlag, pointInTime } from "../flags.ts";
import { printTable } from "../terminal/table.ts";
import { describeCost, grouped } from "../terminal/units.ts";

interface Flags {
  readonly by?: UsageQuery["by"];
  readonly since?: string;
  readonly until?: string;
  readonly user?: string;
  readonly label?: Labels;
}

const command: Command<Flags> = {
  details: "Runs that were pruned still count.",
  options: {
    "--by <key>": "user, name, model, day or labels.KEY (default: name)",
    "--since <time>": {
      help: "From the day, in UTC, of a date, a time or an age such as 7d",
      parse: pointInTime,
    },
    "--until <time>": { help: "Up to the day, in UTC, of such a time, without that day", parse: pointInTime },
    "--user <id>": "Only the runs of this user",
    ...labelFlag("Only the runs with this label. Repeat it for more"),
  },
  examples: ["troupe usage --by labels.tenant --since 30d"],
  async run({ flags: { by = "name", since, until, user, label: labels, json }, terminal, open }) {
    const { rows } = await (await open({ recordsOnly: true })).usage({ by, since, until, user, labels });
    if (json) terminal.printJson({ rows });
    else if (!rows.length) terminal.note("There are no model calls to count.");
    else {
      printTable(terminal, [
        {
          title: terminal.safe(by.replace(/^labels\./, "").toUpperCase()),
          shrinks: true,
          paint: terminal.outStyle.bold,
        },
        { title: "TENANT", shrinks: true, optional: true },
        { title: "MODEL CALLS", align: "right" },
        { title: "TOKENS IN", align: "right" },
        { title: "TOKENS OUT", align: "right" },
        { title: "COST", align: "right" },
      ], rows.map(rowOf));
    }
    return EXIT.ok;
  },
};

export default command;

function rowOf(total: UsageTotal): string[] {
  const { key, tenant, modelCalls, inputTokens, outputTokens } = total;
  const counts = [modelCalls, inputTokens, outputTokens].map(grouped);
  return [key ?? "(none)", tenant ?? "", ...counts, describeCost(total)];
}
