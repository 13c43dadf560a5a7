import { ConfigurationError, type ToolContext } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";

const LOGIN_TOOL = "mcp_login";

const command: Command = {
  details:
    "It prints an address to open in a browser, and keeps the tokens in .troupe/logins beside the config.",
  arguments: { "<server>": "The server's name in mcp_servers" },
  examples: ["troupe mcp login tracker"],
  async run({ args: [server], flags, terminal, open }) {
    const { tools } = await open({ store: "memory" });
    if (!tools.has(LOGIN_TOOL)) throw new ConfigurationError("The config has no mcp_servers to log in to.");
    // Ctrl+C ends the process, and nothing is stored before the last step.
    const context = { signal: new AbortController().signal } as ToolContext;
    for await (const address of tools.get(LOGIN_TOOL).run({ server }, context) as AsyncIterable<string>) {
      terminal.note(`Open this address in a browser on this machine:\n\n  ${terminal.safe(address)}\n`);
    }
    if (flags.json) terminal.printJson({ server, loggedIn: true });
    else terminal.note(`Logged in to ${terminal.safe(server)}.`);
    return EXIT.ok;
  },
};

export default command;
