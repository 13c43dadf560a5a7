import type { Labels, SessionSummary } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT, UsageError } from "../exit.ts";
import { labelFlag, wholeNumber } from "../flags.ts";
import { printTable } from "../terminal/table.ts";
import { shellWord } from "../terminal/text.ts";
import { age } from "../terminal/units.ts";

interface Flags {
  readonly user?: string;
  readonly label?: Labels;
  readonly limit?: number;
  readonly after?: string;
}

const command: Command<Flags> = {
  options: {
    "--user <id>": "Only those of this user",
    ...labelFlag("Only those of this tenant, as in tenant=acme"),
    "--limit <count>": { help: "How many (default: 50)", parse: wholeNumber() },
    "--after <next>": "The next page, as the page before names it",
  },
  examples: ["troupe sessions list --user ada"],
  async run({ flags: { user, label: labels, limit, after, json }, terminal, open }) {
    const other = Object.keys(labels ?? {}).find((name) => name !== "tenant");
    if (other) throw new UsageError(`Sessions have no label "${other}". The only one is tenant.`);
    const page = await (await open({ recordsOnly: true })).sessions.list({ user, labels, limit, after });
    if (json) terminal.printJson(page);
    else if (!page.sessions.length) {
      terminal.note(user || labels || after ? "No session matches." : "There are no sessions yet.");
    } else {
      printTable(terminal, [
        { title: "SESSION", paint: terminal.outStyle.bold },
        { title: "USER", shrinks: true, optional: true },
        { title: "TENANT", shrinks: true, optional: true },
        { title: "IDLE", align: "right" },
        { title: "LAST RUN" },
      ], page.sessions.map(rowOf));
      if (page.next) terminal.note(`There are more: add --after ${shellWord(page.next)}`);
    }
    return EXIT.ok;
  },
};

export default command;

function rowOf({ id, userId, tenant, updatedAt, lastRunId }: SessionSummary): string[] {
  return [id, userId ?? "", tenant ?? "", age(Date.now() - Date.parse(updatedAt)), lastRunId];
}
