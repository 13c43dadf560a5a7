import { serveMcpOverStdio } from "../../mcp/mod.ts";
import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";

const command: Command = {
  details: "An MCP client starts this command, and talks to it on standard input and output.",
  examples: ["troupe mcp -c /path/to/agents.yaml"],
  async run({ open, interruption }) {
    const troupe = await open();
    const interrupted = new Promise((resolve) => interruption().addEventListener("abort", resolve));
    await Promise.race([serveMcpOverStdio(troupe), interrupted]);
    return EXIT.ok;
  },
};

export default command;
