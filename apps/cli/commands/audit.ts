import type { AuditEntry, AuditFilters } from "../../../mod.ts";
import { AUDIT_ACTIONS } from "../../audit.ts";
import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { FILTER_FLAGS, type FilterFlags, filterOf } from "../run_filters.ts";
import { oneOf, pointInTime, wholeNumber } from "../flags.ts";
import { printTable } from "../terminal/table.ts";

interface Flags extends FilterFlags, Pick<AuditFilters, "action" | "by" | "limit"> {
  readonly run?: string;
}

const { "--after <run>": _afterRun, ...RUN_FLAGS } = FILTER_FLAGS!;

const command: Command<Flags> = {
  details:
    "The audit holds nothing that was said, and outlives the runs. The filters of runs go by each entry's run.",
  options: {
    "--action <action>": { help: `Only ${AUDIT_ACTIONS.join(", ")}`, parse: oneOf(AUDIT_ACTIONS) },
    "--by <name>": "Only what this person did",
    "--run <id>": "Only what was done to this run",
    ...RUN_FLAGS,
    "--since <time>": { help: "Only since a date, a time or an age such as 7d", parse: pointInTime },
    "--until <time>": { help: "Only before it", parse: pointInTime },
    "--limit <count>": { help: "How many (default: 50)", parse: wholeNumber() },
    "--after <id>": "Only the entries older than this one",
  },
  examples: ["troupe audit --action approved --since 7d", "troupe audit --run order-42"],
  async run({ flags, terminal, open }) {
    const { action, by, run: runId, limit } = flags;
    const filters = { ...filterOf(flags), user: flags.user, action, by, runId, limit };
    const page = await (await open({ recordsOnly: true })).audit(filters);
    if (flags.json) terminal.printJson(page);
    else if (!page.entries.length) terminal.note("The audit has no such entry.");
    else {
      printTable(terminal, [
        { title: "TIME" },
        { title: "ACTION", paint: terminal.outStyle.bold },
        { title: "BY", shrinks: true },
        { title: "RUN" },
        { title: "TOOL", shrinks: true },
        { title: "USER", shrinks: true, optional: true },
        { title: "TENANT", shrinks: true, optional: true },
      ], page.entries.map(rowOf));
      if (page.next) terminal.note(`There are more: add --after ${page.next}`);
    }
    return EXIT.ok;
  },
};

export default command;

function rowOf({ time, action, by, runId, tool, userId, labels }: AuditEntry): string[] {
  return [
    time.replace(/\.\d+/, ""),
    action,
    by ?? "-",
    runId ?? "-",
    tool ?? "-",
    userId ?? "",
    labels.tenant ?? "",
  ];
}
