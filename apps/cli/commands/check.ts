import { type Bound, checkConfig, type CheckReport, formatProblem } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { troupeOptions } from "../open.ts";
import { printTable } from "../terminal/table.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { counted, dollars, grouped } from "../terminal/units.ts";

const command: Command = {
  details:
    "It needs no key and calls no model. It also prints the most that one run of each name can take, and where untrusted text can go.",
  examples: ["troupe check", "troupe check -c team.yaml --json"],
  async run({ flags, terminal }) {
    const report = await checkConfig({
      ...troupeOptions(flags),
      onWarning: (message) => terminal.warn(message),
    });
    if (flags.json) terminal.printJson(report);
    else printReport(terminal, report);
    return report.errors.length ? EXIT.usage : EXIT.ok;
  },
};

export default command;

function printReport(terminal: Terminal, { errors, warnings, bounds, flows }: CheckReport): void {
  const { style, outStyle } = terminal;
  for (const error of errors) terminal.error(formatProblem(error));
  for (const warning of warnings) terminal.warn(formatProblem(warning));
  if (!errors.length) {
    printTable(terminal, [
      { title: "ONE RUN, AT MOST", shrinks: true, paint: outStyle.bold },
      { title: "MODEL CALLS", align: "right" },
      { title: "OUTPUT TOKENS", align: "right" },
      { title: "COST", align: "right" },
    ], Object.entries(bounds).map(([name, bound]) => [name, ...figuresOf(bound)]));
  }
  if (flows.length) {
    terminal.note("");
    printTable(terminal, [
      { title: "UNTRUSTED TEXT FROM", paint: outStyle.bold },
      { title: "CAN REACH" },
      { title: "THROUGH", shrinks: true },
    ], flows.map(({ from, to, path }) => [from, to, path.slice(1, -1).join(" > ")]));
  }
  const mark = errors.length ? style.red("✗") : style.green("✓");
  terminal.note(`${mark} ${counted(errors.length, "error")}, ${counted(warnings.length, "warning")}`);
}

function figuresOf({ modelCalls, outputTokens, costUsd }: Bound): string[] {
  const shown = (figure: number | null, write = grouped): string =>
    figure === null ? "unknown" : write(figure);
  return [shown(modelCalls), shown(outputTokens), shown(costUsd, dollars)];
}
