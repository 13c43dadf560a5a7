import { messageOf } from "../../../core/errors.ts";
import type { Row } from "./row.ts";
import type { Line } from "./text.ts";

export async function* readJsonLines(lines: AsyncIterable<Line>): AsyncGenerator<Row> {
  for await (const { line, text } of lines) {
    // DOS ends a file with this mark.
    const json = text.replace("\x1a", "").trim();
    if (json) yield parse(line, json);
  }
}

function parse(line: number, json: string): Row {
  try {
    return { line, value: JSON.parse(json, /\d{16}/.test(json) ? keepDigits : undefined) };
  } catch (error) {
    return { line, problem: `This is not JSON (${messageOf(error)}). Write one whole object on each line.` };
  }
}

/** A whole number that a double would round, such as a long order id, becomes text. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const whole = typeof value === "number" && /^-?\d+$/.test(context?.source ?? "");
  return whole && !Number.isSafeInteger(value) ? context!.source : value;
}
