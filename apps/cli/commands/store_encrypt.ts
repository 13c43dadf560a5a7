import type { Command } from "../command.ts";
import { EXIT, UsageError } from "../exit.ts";
import { removeChatHistory } from "../open.ts";

const command: Command = {
  details:
    "It puts all that is stored under the first key in TROUPE_ENCRYPTION_KEY. Give every other process " +
    "that key first. If it is cut short, run it again.",
  examples: ["troupe store encrypt"],
  async run({ flags, terminal, open }) {
    const troupe = await open({ recordsOnly: true });
    const { location } = troupe.store;
    if (location === "memory") {
      throw new UsageError("There is no store here to encrypt. Name one with --store.");
    }
    await troupe.encryptStore();
    removeChatHistory(troupe);
    if (flags.json) terminal.printJson({ encrypted: location });
    else terminal.print(`Encrypted ${location}. It now needs only the first key.`);
    return EXIT.ok;
  },
};

export default command;
