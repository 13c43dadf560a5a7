import type { Labels } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT, UsageError } from "../exit.ts";
import { labelFlag } from "../flags.ts";
import { removeChatHistory } from "../open.ts";
import { BY_FLAG, currentUser } from "../signed.ts";

const command: Command<{ readonly user?: string; readonly label?: Labels; readonly by?: string }> = {
  details: "It cancels their unfinished runs, and cannot be undone. If it is cut short, run it again.",
  options: {
    "--user <id>": "The user",
    ...labelFlag("The tenant, as in tenant=acme. Without --user, all of it is erased"),
    ...BY_FLAG,
  },
  examples: ["troupe erase --user ann --label tenant=acme", "troupe erase --label tenant=acme"],
  async run({ flags: { user, label: labels, by = currentUser(), json }, terminal, open }) {
    const troupe = await open({ recordsOnly: true });
    // A mistyped path must not pass for an erasure.
    if (troupe.store.location === "memory") {
      throw new UsageError("There is no store here. Name one with --store.");
    }
    const erased = await troupe.erase({ user, labels, by });
    removeChatHistory(troupe);
    const { cancelled, runs, sessions, memories } = erased;
    if (json) terminal.printJson(erased);
    else {terminal.print(
        `Erased runs: ${runs}, sessions: ${sessions}, memories: ${memories}. Cancelled first: ${cancelled}.`,
      );}
    return EXIT.ok;
  },
};

export default command;
