import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { readExport } from "../input.ts";
import { CARRY_FLAGS, type CarryFlags, forProgram } from "../watch/run_in_terminal.ts";

const command: Command<Pick<CarryFlags, "events">> = {
  details:
    "It needs no key, calls no model or tool, and fails where a prompt, a tool or a route now differs.",
  arguments: { "<file>": 'What "runs export" wrote; - reads standard input' },
  options: { "--events": CARRY_FLAGS["--events"] },
  examples: ["troupe replay order-42.jsonl"],
  async run(context) {
    const { args: [file], flags, terminal } = context;
    const troupe = await context.open({ store: "memory" });
    const exported = await readExport(file);
    const { status, content } = await forProgram(
      context,
      ({ signal, onEvent }) => troupe.replay(exported, { signal, onEvent }),
    );
    if (flags.json || flags.events) return EXIT.ok;
    if (status === "completed") terminal.print(terminal.safe(content));
    terminal.note(`${terminal.style.green("✓")} The team still does what the record says (${status}).`);
    return EXIT.ok;
  },
};

export default command;
