import type { BatchProgress, BatchResult, Labels, Limits } from "../../../mod.ts";
import { ProgressView } from "../batch/progress.ts";
import type { Command } from "../command.ts";
import { EXIT, UsageError } from "../exit.ts";
import { labelFlag, LIMIT_FLAG, positiveNumber, wholeNumber } from "../flags.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { wrap } from "../terminal/text.ts";
import { dollars, grouped } from "../terminal/units.ts";
import { type CommandLine, commandLineFor } from "../watch/outcome.ts";

interface Flags {
  readonly out: string;
  readonly concurrency?: number;
  readonly budget?: number;
  readonly queue?: boolean;
  readonly priority?: number;
  readonly user?: string;
  readonly label?: Labels;
  readonly limit?: Limits;
}

const command: Command<Flags> = {
  details:
    "Each item is a run of its own. The same command again does only what is unfinished, failed or changed. " +
    "It exits with 1 if an item has failed, and with 3 if the rest wait for an answer.",
  arguments: {
    "<name>": "An agent or a workflow",
    "<file>": 'CSV with a "message" column, or JSON Lines of {id, message, variables, files}',
  },
  options: {
    "--out <file>": { help: "The JSON Lines file for the results", required: true },
    "--concurrency <count>": {
      help: "Items at once (default: 8, or 100 with --queue)",
      parse: wholeNumber(),
    },
    "--budget <dollars>": {
      help: "The most that all items may cost, over all reruns",
      parse: positiveNumber,
    },
    "--queue": "Leave the items to the store's workers",
    "--priority <number>": {
      help: "Workers take runs of a higher priority first (default: -1)",
      parse: wholeNumber(-1e9, 1e9),
    },
    "--user <id>": "Whose runs they are",
    ...labelFlag("Label each run, as in tenant=acme"),
    ...LIMIT_FLAG,
  },
  examples: ["troupe batch assistant tickets.csv --out results.jsonl --budget 5"],
  async run({ args: [name, file], flags, terminal, open, interruption }): Promise<number> {
    const { out, concurrency, budget: budgetUsd, queue, user, label: labels, limit: limits } = flags;
    const troupe = await open();
    if (queue && troupe.store.location === "memory") {
      throw new UsageError(
        "No worker can reach a store in memory. Give --queue a file or a postgres:// store.",
      );
    }
    const signal = interruption();
    const view = new ProgressView(terminal);
    const commandLine = commandLineFor(troupe, flags);
    let hint: string | undefined;
    const progress = await troupe.batch(name, file, {
      ...{ out, concurrency, budgetUsd, queue, user, labels, limits, signal },
      priority: flags.priority,
      onProgress(progress, item): void {
        if (queue && !item && progress.completed < progress.total) {
          terminal.note(
            `The items go to workers. Where none is running, start one:\n  ${commandLine("worker")}`,
          );
        }
        if (item?.status === "waiting") hint ??= hintFor(item, commandLine);
        view.update(progress, item);
      },
    }).finally(() => view.end());
    if (flags.json) terminal.printJson({ ...progress, out });
    else summarise(terminal, progress, out, hint);
    if (progress.completed === progress.total) return EXIT.ok;
    return signal.aborted ? EXIT.cancelled : progress.failed ? EXIT.failed : EXIT.waiting;
  },
};

function hintFor({ runId, waiting: [wait] }: BatchResult, commandLine: CommandLine): string {
  return wait?.kind === "approval"
    ? `Approve or deny each waiting item by its run_id, as in:\n  ${commandLine("approve", runId!)}`
    : `See what each waiting item needs by its run_id, as in:\n  ${commandLine("runs", "show", runId!)}`;
}

function summarise(terminal: Terminal, progress: BatchProgress, out: string, hint?: string): void {
  const { total, completed, kept, failed, waiting, costUsd } = progress;
  const { green, red, yellow } = terminal.style;
  const unfinished = total - completed - failed - waiting;
  const before = kept ? ` (${grouped(kept)} before)` : "";
  const done = `${grouped(completed)} of ${grouped(total)} completed${before}`;
  const figures = [
    completed === total ? green(done) : done,
    failed && red(`${grouped(failed)} failed`),
    waiting && yellow(`${grouped(waiting)} waiting`),
    unfinished && `${grouped(unfinished)} unfinished`,
    costUsd === null ? "cost unknown" : dollars(costUsd),
  ].filter(Boolean).join(" · ");
  for (const line of wrap(figures, terminal.width, " · ")) terminal.note(line);
  terminal.note(`The results are in ${terminal.safe(out)}.`);
  if (hint) terminal.note(hint);
  if (completed < total) terminal.note("Run this command again to do the rest.");
}

export default command;
