import { stat } from "node:fs/promises";
import { ConfigurationError, messageOf } from "../../../core/errors.ts";
import type { BatchInput } from "../types.ts";
import { readCsv } from "./csv.ts";
import { readJsonLines } from "./json_lines.ts";
import type { Row } from "./row.ts";
import { readLines } from "./text.ts";

/** The rows of a file, whose content tells its format. Items that are given in code have their place as a line. */
export async function* readRows(input: BatchInput): AsyncGenerator<Row> {
  if (typeof input === "string") return yield* readFile(input);
  let line = 0;
  for await (const value of input) yield { line: ++line, value };
}

async function* readFile(path: string): AsyncGenerator<Row> {
  const refuse = (why: string): Error => new ConfigurationError(`Cannot read the items in ${path}: ${why}`);
  const opening = await openingOf(path).catch((error) => {
    throw refuse(error.code === "ENOENT" ? "there is no such file." : messageOf(error));
  });
  if (!opening) throw refuse("it is empty.");
  if (opening.startsWith("PK\x03\x04") || opening.includes("\0")) {
    throw refuse("it is not text. Save a workbook as CSV.");
  }
  if (/^\[\s*(\{|$)/.test(opening)) throw refuse("it is a JSON list. Write one object on each line instead.");
  const json = opening.startsWith("{") || /\.(jsonl|ndjson)$/i.test(path);
  yield* json ? readJsonLines(path) : readCsv(path);
}

async function openingOf(path: string): Promise<string | undefined> {
  if (!(await stat(path)).isFile()) throw new Error("it is a folder or a pipe, and must be a file.");
  for await (const { text } of readLines(path)) if (text.trim()) return text.trim();
}
