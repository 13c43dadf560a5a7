import { isForAPerson } from "../../waits.ts";
import type { Command } from "../command.ts";
import { UsageError } from "../exit.ts";
import { ANSWER_ARGUMENTS, ANSWER_FLAGS, type AnswerFlags, answerInTerminal } from "../watch/answering.ts";
import { valueFor } from "../watch/asking.ts";

const command: Command<AnswerFlags & { readonly value: string }> = {
  details: 'An answer counts once. "deny" declines to answer.',
  arguments: ANSWER_ARGUMENTS,
  options: {
    "--value <text>": { help: "The answer; JSON where the question has a schema", required: true },
    ...ANSWER_FLAGS,
  },
  examples: ['troupe answer order-42 --value "The blue one"'],
  async run(context) {
    const { args: [runId, id], flags: { value } } = context;
    const troupe = await context.open();
    const { waiting } = await troupe.runs.get(runId);
    const named = waiting.filter((wait) => id === undefined || wait.id === id);
    const questions = named.filter(({ kind }) => kind === "question");
    if (questions.length === 1) {
      return answerInTerminal(context, troupe, { id: questions[0].id, value: valueFor(questions[0], value) });
    }
    // The library would take the text for the result of a call in doubt.
    if (!questions.length && named.some(isForAPerson)) {
      throw new UsageError(`The run "${runId}" waits on a call, not a question. Use "approve" or "deny".`);
    }
    return answerInTerminal(context, troupe, { value });
  },
};

export default command;
