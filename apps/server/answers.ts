import { type AnswerInit, ConfigurationError, type KeyOptions, type Troupe } from "../../mod.ts";
import { HttpError } from "./errors.ts";

/** Answers a wait. Whoever gave the answer may read what is wrong with it, unlike a mistake in the team. */
export async function giveAnswer(
  { queue }: Troupe,
  runId: string,
  answer: AnswerInit,
  key?: KeyOptions,
): Promise<void> {
  try {
    await queue.answer(runId, answer, key);
  } catch (error) {
    // A mistake in the team has the path of its key.
    if (!(error instanceof ConfigurationError) || error.problems.some(({ path }) => path.length)) throw error;
    throw new HttpError(422, error.code, error.message);
  }
}
