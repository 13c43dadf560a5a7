import { messageOf } from "../../../core/data/errors.ts";
import { parseKeepingDigits } from "../../../core/util/json.ts";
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
    return { line, value: parseKeepingDigits(json) };
  } catch (error) {
    return { line, problem: `This is not JSON (${messageOf(error)}). Write one whole object on each line.` };
  }
}
