import type { Command } from "../command.ts";
import { ANSWER_ARGUMENTS, ANSWER_FLAGS, type AnswerFlags, answerInTerminal } from "../watch/answering.ts";

const command: Command<AnswerFlags & { readonly reason?: string }> = {
  details: "For a call in doubt, it says that the call did not happen. An answer counts once.",
  arguments: ANSWER_ARGUMENTS,
  options: { "--reason <text>": "Why, for the model and the record", ...ANSWER_FLAGS },
  examples: ['troupe deny order-42 --reason "Over the limit"'],
  async run(context) {
    return answerInTerminal(context, await context.open(), { approved: false, reason: context.flags.reason });
  },
};

export default command;
