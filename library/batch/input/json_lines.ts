import { messageOf } from "../../../core/errors.ts";
import type { Row } from "./row.ts";
import { readLines } from "./text.ts";

export async function* readJsonLines(path: string): AsyncGenerator<Row> {
  for await (const { line, text } of readLines(path)) {
    // This also drops the byte-order marks inside files that were joined, and the end mark of DOS.
    const json = text.replace("\x1a", "").trim();
    if (json) yield parse(line, json);
  }
}

function parse(line: number, json: string): Row {
  try {
    return { line, value: JSON.parse(json) };
  } catch (error) {
    return { line, problem: `This is not JSON (${messageOf(error)}). Write one whole object on each line.` };
  }
}
