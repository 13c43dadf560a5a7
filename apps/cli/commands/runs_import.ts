import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { readExport } from "../input.ts";
import { findConfig } from "../open.ts";

const command: Command = {
  details: "It keeps its id, and can then be shown, resumed or forked here.",
  arguments: { "<file>": 'What "runs export" wrote; - reads standard input' },
  examples: ["troupe runs import order-42.jsonl"],
  async run({ args: [file], flags, terminal, open }) {
    const exported = await readExport(file);
    const runId = await (await open({ config: findConfig(flags) ?? {} })).runs.import(exported);
    if (flags.json) terminal.printJson({ runId });
    else terminal.print(terminal.safe(runId));
    return EXIT.ok;
  },
};

export default command;
