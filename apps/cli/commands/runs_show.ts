import type { RunInfo } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { oneLine } from "../terminal/text.ts";
import { describeUsage } from "../terminal/units.ts";
import { printTrace } from "../trace/print.ts";
import { traceOf } from "../trace/tree.ts";
import { AnswerPrinter } from "../watch/answer_printer.ts";
import { paintStatus } from "../watch/describe.ts";
import { commandLineFor, explainWaits } from "../watch/outcome.ts";

const command: Command = {
  details: 'SEQ is the event that ended each line, and is what "fork --at" takes.',
  arguments: { "<run>": "The run's id" },
  examples: ["troupe runs show order-42"],
  async run({ args: [runId], flags, terminal, open }) {
    const troupe = await open({ recordsOnly: true });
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
    if (run.status === "completed" || run.waiting.length) terminal.print();
    new AnswerPrinter(terminal, troupe).finish(run);
    explainWaits(terminal, run, commandLineFor(troupe, flags));
    return EXIT.ok;
  },
};

export default command;

function printHeading(
  terminal: Terminal,
  { name, runId, status, createdAt, sessionId, userId, usage }: RunInfo,
): void {
  const style = terminal.outStyle;
  const started = `started ${createdAt.slice(0, 19).replace("T", " ")} UTC`;
  const origin = [started, sessionId && `session ${sessionId}`, userId && `user ${userId}`].filter(Boolean);
  terminal.print(
    `${style.bold(oneLine(name))} · ${paintStatus(style, status)} ${style.dim(`· run ${oneLine(runId)}`)}`,
  );
  terminal.print(style.dim(oneLine(origin.join(" · "))));
  terminal.print(`${style.dim(describeUsage(usage))}\n`);
}
