import { copyStore } from "../../../plugins/stores/mod.ts";
import type { Command } from "../command.ts";
import { EXIT, UsageError } from "../exit.ts";

const command: Command = {
  details: "Stop the processes that use the file first. What the database already has is left as it is.",
  arguments: { "<file>": "The SQLite store", "<url>": "The database, as a postgres:// URL" },
  examples: ["troupe store copy .troupe/troupe.db postgres://troupe@localhost/troupe"],
  async run({ args: [file, url], flags, terminal }) {
    // An error about a missing file would show its name, and so a URL's password.
    if (file.includes("://")) throw new UsageError("Name the SQLite file first, and the database second.");
    const counts = await copyStore(file, url);
    const { runs, sessions, memories, skipped } = counts;
    const copied = `runs: ${runs}, sessions: ${sessions}, memories: ${memories}`;
    if (flags.json) terminal.printJson(counts);
    else terminal.print(`Copied ${copied}. Already there: ${skipped}.`);
    return EXIT.ok;
  },
};

export default command;
