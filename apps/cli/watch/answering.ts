import type { AnswerInit, Troupe } from "../../../mod.ts";
import type { Context } from "../command.ts";
import { currentUser } from "../signed.ts";
import { CARRY_FLAGS, type CarryFlags, runInTerminal } from "./run_in_terminal.ts";

/** The flags of `approve`, `deny` and `answer`. */
export interface AnswerFlags extends CarryFlags {
  readonly by?: string;
}

export const ANSWER_FLAGS = { "--by <name>": "Who answers (default: your account's name)", ...CARRY_FLAGS };

export const ANSWER_ARGUMENTS = { "<run>": "The run's id", "[id]": "Which wait, where there are several" };

/** Answers the wait that the command line names, and carries its run on. */
export function answerInTerminal(
  context: Context<AnswerFlags>,
  troupe: Troupe,
  answer: AnswerInit,
): Promise<number> {
  const { args: [runId, id], flags: { by = currentUser(), model } } = context;
  return runInTerminal(
    context,
    troupe,
    (carry) => troupe.answer(runId, { id, by, ...answer }, { ...carry, model }),
  );
}
