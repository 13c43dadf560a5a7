import { messageOf } from "../data/errors.ts";
import { parseKeepingDigits } from "../util/json.ts";
import { isFence, type Row } from "./row.ts";
import type { Line } from "./lines.ts";

/** A value of three bytes takes a hundred in memory, in each of the copies that a run keeps. */
const MOST_VALUES = 250_000;
const TOO_MANY =
  "This row has over 250,000 values, which is the most that one may. Attach its data as a file.";

export async function* readJsonLines(lines: AsyncIterable<Line>): AsyncGenerator<Row> {
  for await (const { line, text } of lines) {
    // DOS ends a file with this mark.
    const json = text.replace("\x1a", "").trim();
    if (json && !isFence(json)) yield parse(line, json);
  }
}

function parse(line: number, json: string): Row {
  if (json.length > MOST_VALUES && countValues(json) > MOST_VALUES) return { line, problem: TOO_MANY };
  try {
    return { line, value: parseKeepingDigits(json) };
  } catch (error) {
    return { line, problem: `This is not JSON (${messageOf(error)}). Write one whole object on each line.` };
  }
}

/** Counts without parsing: each value follows a comma or an opening bracket that is outside any string. */
function countValues(json: string): number {
  let count = 0;
  let inString = false;
  for (let index = 0; index < json.length; index++) {
    const character = json[index];
    if (character === "\\") index++;
    else if (character === '"') inString = !inString;
    else if (!inString && (character === "," || character === "[" || character === "{")) count++;
  }
  return count;
}
