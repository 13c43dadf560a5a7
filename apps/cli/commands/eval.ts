import { writeFile } from "node:fs/promises";
import { toWire } from "../../../mod.ts";
import { evaluate } from "../../../testing/mod.ts";
import { ProgressView } from "../batch/progress.ts";
import type { Command } from "../command.ts";
import { toJUnit } from "../eval/junit.ts";
import { clearReports } from "../eval/report_files.ts";
import { printReport } from "../eval/table.ts";
import { EXIT } from "../exit.ts";
import { positiveNumber, wholeNumber } from "../flags.ts";
import { findExistingStore } from "../open.ts";

interface Flags {
  readonly out?: string;
  readonly baseline?: string;
  readonly junit?: string;
  readonly repeat?: number;
  readonly budget?: number;
  readonly concurrency?: number;
}

const command: Command<Flags> = {
  details:
    "Only read-only tools run, and nothing is stored. With a baseline, it fails only for what has got worse.",
  arguments: { "<file>": "The cases, in YAML or JSON" },
  options: {
    "--out <file>": "Write the report, as JSON",
    "--baseline <file>": "Compare with an earlier report",
    "--junit <file>": "Write the report as JUnit XML",
    "--repeat <count>": {
      help: "Run each case so many times, reusing no reply. It passes only if all do",
      parse: wholeNumber(),
    },
    "--budget <dollars>": { help: "The most that the cases and the judge may cost", parse: positiveNumber },
    "--concurrency <count>": { help: "Runs at once (default: 8)", parse: wholeNumber() },
  },
  examples: ["troupe eval evals.yaml --out before.json", "troupe eval evals.yaml --baseline before.json"],
  async run({ args: [file], flags, terminal, open, interruption }) {
    const { out, junit, baseline, repeat, budget: budgetUsd, concurrency } = flags;
    await clearReports([out, junit].filter((path) => path !== undefined), baseline);
    const troupe = await open({ store: "memory", rateLimitStore: (host) => findExistingStore(flags, host) });
    const view = new ProgressView(terminal);
    const report = await evaluate(troupe, file, {
      ...{ baseline, repeat, budgetUsd, concurrency, signal: interruption() },
      onProgress: ({ total, passed, failed, spentUsd }) =>
        view.update({ total, completed: passed, failed, kept: 0, waiting: 0, costUsd: spentUsd }),
    }).finally(() => view.end());
    if (flags.json) terminal.printJson(report);
    else printReport(terminal, report, baseline !== undefined);
    if (out) await writeFile(out, `${JSON.stringify(toWire(report), null, 2)}\n`);
    if (junit) await writeFile(junit, toJUnit(report, file));
    return report.ok ? EXIT.ok : EXIT.failed;
  },
};

export default command;
