import type { RunInfo } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { wholeNumber } from "../flags.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { clip, oneLine, wrap } from "../terminal/text.ts";
import { describeUsage, utc } from "../terminal/units.ts";
import { printTrace } from "../trace/print.ts";
import { printRequest } from "../trace/request.ts";
import { traceOf } from "../trace/tree.ts";
import { AnswerPrinter } from "../watch/answer_printer.ts";
import { describeOrigin, excerpt, paintStatus, statusOf } from "../watch/describe.ts";
import { commandLineFor, hasStopped, showCitations, showUndone, warnOfDoubts } from "../watch/outcome.ts";
import { explainWaits } from "../watch/waits.ts";

const command: Command<{ readonly request?: number }> = {
  details: 'SEQ is the event that ended each line, and is what "fork --at" takes.',
  arguments: { "<run>": "The run's id" },
  options: {
    "--request <seq>": { help: "Show what the model was asked at that line", parse: wholeNumber() },
  },
  examples: ["troupe runs show order-42", "troupe runs show order-42 --request 5"],
  async run({ args: [runId], flags, terminal, open }) {
    const troupe = await open({ recordsOnly: true });
    if (flags.request) {
      const request = await troupe.runs.request(runId, flags.request);
      if (flags.json) terminal.printJson(request);
      else printRequest(terminal, request);
      return EXIT.ok;
    }
    const run = await troupe.runs.get(runId);
    const events = await Array.fromAsync(troupe.runs.events(runId));
    if (flags.json) {
      terminal.printJson({ ...run, events });
      return EXIT.ok;
    }
    printHeading(terminal, run);
    printTrace(terminal, traceOf(events));
    if (run.error) {
      terminal.print(`\n${terminal.outStyle.red(`${run.error.code}:`)} ${terminal.safe(run.error.message)}`);
    }
    if (run.stopReason || run.waiting.length) terminal.print();
    new AnswerPrinter(terminal, troupe).finish(run);
    showCitations(terminal, run);
    warnOfDoubts(terminal, run);
    showUndone(terminal, run);
    const commandLine = commandLineFor(troupe, flags);
    if (!hasStopped(run.status)) explainWaits(terminal, run, commandLine);
    if (run.interrupted && !run.waiting.length) {
      terminal.note(`Its process has died. To go on: ${commandLine("resume", runId)}`);
    }
    return EXIT.ok;
  },
};

export default command;

function printHeading(terminal: Terminal, run: RunInfo): void {
  const { name, runId, createdAt, sessionId, message, usage } = run;
  const style = terminal.outStyle;
  const origin = [
    `started ${utc(createdAt)}`,
    ...sessionId ? [`session ${sessionId}`] : [],
    ...describeOrigin(run),
  ];
  terminal.print(
    `${style.bold(oneLine(name))} · ${paintStatus(style, statusOf(run))} ${
      style.dim(`· run ${oneLine(runId)}`)
    }`,
  );
  if (message) terminal.print(clip(`› ${excerpt(message)}`, terminal.outWidth));
  for (const line of wrap(oneLine(origin.join(" · ")), terminal.outWidth, " · ")) {
    terminal.print(style.dim(line));
  }
  terminal.print(`${style.dim(describeUsage(usage))}\n`);
}
