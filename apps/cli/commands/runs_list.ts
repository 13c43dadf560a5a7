import { InvalidArgumentError } from "commander";
import type { Labels, RunInfo, RunStatus } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { labelFlag, pointInTime, wholeNumber } from "../flags.ts";
import { printTable } from "../terminal/table.ts";
import { age, dollars } from "../terminal/units.ts";
import { describeOrigin, describeWait, excerpt, paintStatus, statusOf } from "../watch/describe.ts";

interface Flags {
  readonly status?: RunStatus;
  readonly name?: string;
  readonly user?: string;
  readonly label?: Labels;
  readonly since?: string;
  readonly until?: string;
  readonly limit?: number;
  readonly after?: string;
}

const STATUSES: readonly RunStatus[] = ["pending", "running", "waiting", "completed", "failed", "cancelled"];
const PAGE = 50;

const command: Command<Flags> = {
  options: {
    "--status <status>": { help: `Only those that are ${STATUSES.join(", ")}`, parse: toStatus },
    "--name <name>": "Only those of this agent or workflow",
    "--user <id>": "Only those of this user",
    ...labelFlag("Only those with this label. Repeat it for more"),
    "--since <time>": {
      help: "Only those started since a date, a time or an age such as 7d",
      parse: pointInTime,
    },
    "--until <time>": { help: "Only those started before it", parse: pointInTime },
    "--limit <count>": { help: `How many (default: ${PAGE})`, parse: wholeNumber() },
    "--after <run>": "Only those older than this run",
  },
  examples: ["troupe runs list --status waiting", "troupe runs list --label tenant=acme --since 7d"],
  async run({ flags, terminal, open }) {
    const { status, name, user, label: labels, since, until, after, limit = PAGE, json } = flags;
    const filters = { status, name, user, labels, since, until, after };
    const style = terminal.outStyle;
    const found = await (await open({ recordsOnly: true })).runs.list({ ...filters, limit: limit + 1 });
    const runs = found.slice(0, limit);
    if (json) terminal.printJson({ runs });
    else if (!runs.length) {
      terminal.note(Object.values(filters).some(Boolean) ? "No run matches." : "There are no runs yet.");
    } else {
      printTable(terminal, [
        { title: "RUN" },
        { title: "NAME", shrinks: true, paint: style.bold },
        { title: "STATUS", paint: (cell) => paintStatus(style, cell) },
        { title: "AGE", align: "right" },
        { title: "COST", align: "right" },
        { title: "ABOUT", shrinks: true, optional: true, folds: true, paint: style.dim },
      ], runs.map(rowOf));
      if (found.length > limit) {
        terminal.note(terminal.safe(`There are more: add --after ${runs.at(-1)!.runId}`));
      }
    }
    return EXIT.ok;
  },
};

export default command;

function rowOf(run: RunInfo): string[] {
  const { runId, name, createdAt, message, waiting, undone, usage: { costUsd } } = run;
  const about = [
    ...waiting.slice(0, 1).map(describeWait),
    ...undone?.length ? ["undone"] : [],
    ...describeOrigin(run),
    ...message ? [`"${excerpt(message)}"`] : [],
  ];
  const cost = costUsd === null ? "-" : dollars(costUsd);
  return [runId, name, statusOf(run), age(Date.now() - Date.parse(createdAt)), cost, about.join(" · ")];
}

function toStatus(text: string): RunStatus {
  const status = STATUSES.find((each) => each === text);
  if (status) return status;
  throw new InvalidArgumentError(`Choose from ${STATUSES.join(", ")}.`);
}
