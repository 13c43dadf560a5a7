import type { RunInfo } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { wholeNumber } from "../flags.ts";
import { FILTER_FLAGS, type FilterFlags, filterOf } from "../run_filters.ts";
import { printTable } from "../terminal/table.ts";
import { age, dollars } from "../terminal/units.ts";
import { describeOrigin, describeWait, excerpt, paintStatus, statusOf } from "../watch/describe.ts";

const PAGE = 50;

const command: Command<FilterFlags & { readonly limit?: number }> = {
  options: {
    ...FILTER_FLAGS,
    "--limit <count>": { help: `How many (default: ${PAGE})`, parse: wholeNumber() },
  },
  examples: ["troupe runs list --status waiting", "troupe runs list --label tenant=acme --since 7d"],
  async run({ flags, terminal, open }) {
    const { limit = PAGE, json } = flags;
    const filters = filterOf(flags);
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
