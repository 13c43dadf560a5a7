import type { AskOptions } from "../../core/contracts/code.ts";
import type { Enclosures } from "../../core/contracts/command.ts";
import { ConfigurationError, WorkflowExecutionError } from "../../core/data/errors.ts";
import type { Effect, WaitEntry } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { answeredWaits, waitFor } from "../../core/engine/waits.ts";
import { type Completed, completed } from "../../core/journal/entries.ts";
import { toJsonSchema, validate } from "../../core/team/schema.ts";
import { timeAfter } from "../../core/util/duration.ts";
import { type Json, toJson } from "../../core/util/json.ts";

/** A workflow's question to a person. */
export function questionEffect(
  scope: Scope,
  question: () => string | Promise<string>,
  { schema, choices, timeout, of }: AskOptions<unknown>,
): Effect<Completed<{ value: Json; enclosures?: Enclosures }>> {
  const tool = scope.path.at(-1)!;

  async function parse(value: unknown): Promise<Json> {
    const checked = schema ? await validate(schema, value) : { value };
    if (checked.problem === undefined) return toJson(checked.value, "the answer");
    throw new ConfigurationError(`The answer does not fit the question. ${checked.problem}`);
  }

  return {
    async perform(): Promise<Completed<{ value: Json; enclosures?: Enclosures }> | WaitEntry> {
      const last = answeredWaits(scope).at(-1);
      if (!last) {
        const words = { question: await question(), choices, schema: schema && toJsonSchema(schema) };
        return waitFor(scope, {
          kind: "question",
          tool,
          ...words,
          ...of === "approver" && { of },
          expiresAt: timeAfter(timeout),
        });
      }
      const { approved, expired, reason, value, detail: enclosures } = last.answer;
      if (approved) return completed({ value: await parse(value), ...enclosures && { enclosures } });
      const why = expired
        ? `Nobody answered it in ${timeout}.`
        : `It was not answered.${reason ? ` Reason: ${reason}` : ""}`;
      throw new WorkflowExecutionError(
        `"${tool}" asked: ${last.wait.question} ${why}`,
        expired && { code: "wait_timeout" },
      );
    },
    check: (_wait, { approved, value }) => approved && parse(value),
  };
}
