import type { JsonObject } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { readJson } from "../input.ts";
import { ANSWER_ARGUMENTS, ANSWER_FLAGS, type AnswerFlags, answerInTerminal } from "../watch/answering.ts";

interface Flags extends AnswerFlags {
  readonly arguments?: string;
  readonly value?: string;
  readonly reason?: string;
}

const command: Command<Flags> = {
  details: "A call in doubt runs again, unless --value says that it did happen. An answer counts once.",
  arguments: ANSWER_ARGUMENTS,
  options: {
    "--arguments <json>": "Run the call with these, in place of all of the model's",
    "--value <json>":
      "Run nothing, and record this as the result of a call in doubt or one that a fork repeats",
    "--reason <text>": "Why, for the record",
    ...ANSWER_FLAGS,
  },
  examples: [
    "troupe approve order-42",
    `troupe approve order-42 --arguments '{"order": "42", "amount": 40}'`,
    `troupe approve order-42 --value '{"receipt": "c-1"}'`,
  ],
  async run(context) {
    const { arguments: args, value, reason } = context.flags;
    const answer = {
      approved: true,
      reason,
      ...args !== undefined && { arguments: readJson(args, "--arguments") as JsonObject },
      ...value !== undefined && { value: readJson(value, "--value") },
    };
    return answerInTerminal(context, await context.open(), answer);
  },
};

export default command;
