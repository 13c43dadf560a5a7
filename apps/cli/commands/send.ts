import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";

const command: Command = {
  details: "Its agent reads the message before its next reply, whichever process has the run.",
  arguments: { "<run>": "The run's id", "<message>": "What to tell it" },
  examples: ['troupe send order-42 "Ship it to the office instead"'],
  async run({ args: [runId, message], flags, terminal, open }) {
    await (await open({ recordsOnly: true })).send(runId, message);
    if (flags.json) terminal.printJson({ runId });
    else terminal.note(`Sent. The agent of ${terminal.safe(runId)} reads it before its next reply.`);
    return EXIT.ok;
  },
};

export default command;
