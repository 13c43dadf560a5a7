import { ToolInvocationError } from "../data/errors.ts";
import type { Question } from "./tool.ts";

/**
 * Thrown by a tool or a step that cannot tell whether it took effect, as when a request was sent and no reply came.
 * Unless it is `idempotent`, it then runs again only once a person says so.
 *
 * @example
 * ```ts
 * import { OutcomeUnknownError, tool } from "@troupe/agents";
 *
 * export const ship = tool({
 *   name: "ship",
 *   description: "Books the carrier.",
 *   async run() {
 *     const response = await fetch("https://carrier.example/bookings", { method: "POST" });
 *     if (response.status === 504) throw new OutcomeUnknownError("The carrier's gateway timed out.");
 *     return await response.text();
 *   },
 * });
 * ```
 */
export class OutcomeUnknownError extends ToolInvocationError {}

/** Thrown by a tool or a step that has done nothing yet, to ask a person. It runs again with `context.answer`. */
export class InputRequired extends ToolInvocationError {
  /** What is asked. */
  readonly question: Question;

  /** Makes the run wait for an answer to `question`. */
  constructor(question: Question) {
    super(question.question);
    this.question = question;
  }
}
