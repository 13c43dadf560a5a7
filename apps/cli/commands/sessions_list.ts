import type { SessionSummary } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { wholeNumber } from "../flags.ts";
import { printTable } from "../terminal/table.ts";
import { shellWord } from "../terminal/text.ts";
import { age } from "../terminal/units.ts";

interface Flags {
  readonly user?: string;
  readonly limit?: number;
  readonly after?: string;
}

const command: Command<Flags> = {
  options: {
    "--user <id>": "Only those of this user",
    "--limit <count>": { help: "How many (default: 50)", parse: wholeNumber() },
    "--after <next>": "The next page, as the page before names it",
  },
  examples: ["troupe sessions list --user ada"],
  async run({ flags: { user, limit, after, json }, terminal, open }) {
    const page = await (await open({ recordsOnly: true })).sessions.list({ user, limit, after });
    if (json) terminal.printJson(page);
    else if (!page.sessions.length) {
      terminal.note(user || after ? "No session matches." : "There are no sessions yet.");
    } else {
      printTable(terminal, [
        { title: "SESSION", paint: terminal.outStyle.bold },
        { title: "USER", shrinks: true, optional: true },
        { title: "IDLE", align: "right" },
        { title: "LAST RUN" },
      ], page.sessions.map(rowOf));
      if (page.next) terminal.note(`There are more: add --after ${shellWord(page.next)}`);
    }
    return EXIT.ok;
  },
};

export default command;

function rowOf({ id, userId, updatedAt, lastRunId }: SessionSummary): string[] {
  return [id, userId ?? "", age(Date.now() - Date.parse(updatedAt)), lastRunId];
}
