import type { Schema } from "../../core/contracts/tool.ts";
import { AgentExecutionError, messageOf } from "../../core/data/errors.ts";
import { validate } from "../../core/team/schema.ts";
import { type Json, parseKeepingDigits, toJson } from "../../core/util/json.ts";

const FENCE = "```";

/** Reads an answer as JSON that fits a schema, or says why it is `invalid`. */
export async function readOutput(schema: Schema, text: string): Promise<{ output?: Json; invalid?: string }> {
  let parsed: unknown;
  try {
    parsed = parseAnswer(text);
  } catch (error) {
    return { invalid: `It is not JSON: ${messageOf(error)}` };
  }
  const result = await validate(schema, parsed);
  return result.problem === undefined
    ? { output: toJson(result.value, "the output") }
    : { invalid: result.problem };
}

export function outputInvalid(agent: string, problem: string): AgentExecutionError {
  return new AgentExecutionError(`The answer of "${agent}" does not fit its output schema. ${problem}`, {
    code: "output_invalid",
  });
}

/** Models often put JSON in a code fence, though told not to. */
function parseAnswer(text: string): unknown {
  try {
    return parseKeepingDigits(text);
  } catch (error) {
    const [start, end] = [text.indexOf(FENCE), text.lastIndexOf(FENCE)];
    if (start === end) throw error;
    return parseKeepingDigits(text.slice(start + FENCE.length, end).replace(/^json/i, ""));
  }
}
