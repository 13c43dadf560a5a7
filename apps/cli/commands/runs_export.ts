import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { BY_FLAG, currentUser } from "../signed.ts";
import { safeJson } from "../terminal/text.ts";

const command: Command<{ readonly by?: string }> = {
  details: 'The record holds all that the run read and wrote, for "replay" and "runs import".',
  arguments: { "<run>": "The run's id" },
  options: BY_FLAG,
  examples: ["troupe runs export order-42 > order-42.jsonl"],
  async run({ args: [runId], flags: { by = currentUser() }, terminal, open }) {
    const exported = await (await open({ recordsOnly: true })).runs.export(runId, { by });
    for (const line of exported.trimEnd().split("\n")) terminal.print(safeJson(JSON.parse(line)));
    return EXIT.ok;
  },
};

export default command;
