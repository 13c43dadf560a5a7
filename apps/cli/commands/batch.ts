import type { BatchProgress, BatchResult, Limits } from "../../../mod.ts";
import { ProgressView } from "../batch/progress.ts";
import type { Command } from "../command.ts";
import { EXIT, UsageError } from "../exit.ts";
import { LIMIT_FLAG, positiveNumber, wholeNumber } from "../flags.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { shellWord } from "../terminal/text.ts";
import { dollars, grouped } from "../terminal/units.ts";

interface Flags {
  readonly out: string;
  readonly concurrency?: number;
  readonly budget?: number;
  readonly queue?: boolean;
  readonly user?: string;
  readonly limit?: Limits;
}

const command: Command<Flags> = {
  details:
    "Each item is a run of its own. The same command again does only what is unfinished, failed or changed.",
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
    "--user <id>": "Whose runs they are",
    ...LIMIT_FLAG,
  },
  examples: ["troupe batch assistant tickets.csv --out results.jsonl --budget 5"],
  async run({ args: [name, file], flags, terminal, open, interruption }): Promise<number> {
    const { out, concurrency, budget: budgetUsd, queue, user, limit: limits } = flags;
    const troupe = await open();
    if (queue && troupe.store.location === "memory") {
      throw new UsageError(
        "No worker can reach a store in memory. Give --queue a file or a postgres:// store.",
      );
    }
    const signal = interruption();
    const view = new ProgressView(terminal);
    let waiter: BatchResult | undefined;
    const progress = await troupe.batch(name, file, {
      ...{ out, concurrency, budgetUsd, queue, user, limits, signal },
      onProgress(progress, item): void {
        if (queue && !item && progress.completed < progress.total) {
          terminal.note('The items go to workers. Start some with "troupe worker" on the same store.');
        }
        if (item?.status === "waiting") waiter ??= item;
        view.update(progress, item);
      },
    }).finally(() => view.end());
    if (flags.json) terminal.printJson({ ...progress, out });
    else summarise(terminal, progress, out, waiter);
    if (progress.completed === progress.total) return EXIT.ok;
    return signal.aborted ? EXIT.cancelled : progress.failed ? EXIT.failed : EXIT.waiting;
  },
};

function summarise(terminal: Terminal, progress: BatchProgress, out: string, waiter?: BatchResult): void {
  const { total, completed, kept, failed, waiting, costUsd } = progress;
  const { green, red, yellow } = terminal.style;
  const unfinished = total - completed - failed - waiting;
  const done = `${grouped(completed)} of ${grouped(total)} completed${
    kept ? ` (${grouped(kept)} before)` : ""
  }`;
  terminal.note(
    [
      completed === total ? green(done) : done,
      failed && red(`${grouped(failed)} failed`),
      waiting && yellow(`${grouped(waiting)} waiting`),
      unfinished && `${grouped(unfinished)} unfinished`,
      costUsd === null ? "cost unknown" : dollars(costUsd),
    ].filter(Boolean).join(" · "),
  );
  terminal.note(`The results are in ${terminal.safe(out)}.`);
  if (waiter) {
    terminal.note("Approve or deny each waiting item by its run_id, as in:");
    terminal.note(`  troupe approve ${shellWord(waiter.runId!)}`);
  }
  if (completed < total) terminal.note("Run this command again to do the rest.");
}

export default command;
