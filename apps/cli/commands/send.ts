import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { describePath } from "../watch/describe.ts";

const command: Command<{ readonly idempotencyKey?: string }> = {
  details: "Its agent reads the message before its next reply, whichever process has the run.",
  arguments: { "<run>": "The run's id", "<message>": "What to tell it" },
  options: { "--idempotency-key <key>": "Messages with the same key count once" },
  examples: ['troupe send order-42 "Ship it to the office instead"'],
  async run({ args: [runId, message], flags: { json, idempotencyKey }, terminal, open }) {
    const { readBy } = await (await open({ recordsOnly: true })).send(runId, message, { idempotencyKey });
    if (json) terminal.printJson({ runId, readBy });
    else if (readBy) terminal.note(`Sent. ${describePath(readBy)} reads it before its next reply.`);
    else terminal.note(`Sent. It is kept until ${terminal.safe(runId)} goes on.`);
    return EXIT.ok;
  },
};

export default command;
