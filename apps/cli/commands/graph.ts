import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";

const command: Command = {
  arguments: { "<name>": "An agent or a workflow" },
  examples: ["troupe graph panel > panel.mmd"],
  async run({ args: [name], flags, terminal, open }) {
    const troupe = await open({ store: "memory" });
    const mermaid = await troupe.diagram(name);
    if (flags.json) terminal.printJson({ ...await troupe.chart(name), mermaid });
    else terminal.print(terminal.safe(mermaid).trimEnd());
    return EXIT.ok;
  },
};

export default command;
