import { stat } from "node:fs/promises";
import { ConfigurationError, messageOf } from "../data/errors.ts";
import { readJsonLines } from "./json_lines.ts";
import { openText, type TextFile, Unreadable } from "./lines.ts";
import { isFence, type Row } from "./row.ts";

const MOST_BYTES = 2 ** 30;

/** The rows of a file, whose content tells its format. Items that are given in code have their place as a line. */
export async function* readRows(
  input: string | Iterable<unknown> | AsyncIterable<unknown>,
  warn: (message: string) => void,
): AsyncGenerator<Row> {
  if (typeof input !== "string") {
    let line = 0;
    for await (const value of input) yield { line: ++line, value };
    return;
  }
  try {
    yield* readFile(input, warn);
  } catch (error) {
    if (error instanceof Unreadable) return yield { line: error.line, problem: error.message };
    const why = (error as { code?: string }).code === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new ConfigurationError(`Cannot read the items in ${input}: ${why}.`, { cause: error });
  }
}

async function* readFile(path: string, warn: (message: string) => void): AsyncGenerator<Row> {
  const found = await stat(path);
  if (!found.isFile()) throw new Error("it is a folder or a pipe, and must be a file");
  if (found.size > MOST_BYTES) throw new Error("it is over 1 GiB. Split it into several batches");
  const file = await openText(path);
  const opening = await openingOf(file);
  if (!opening) throw new Error("it is empty");
  if (opening.startsWith("PK\x03\x04") || opening.includes("\0")) {
    throw new Error("it is not text. Save a workbook as CSV");
  }
  if (/^\[\s*(\{|$)/.test(opening)) throw new Error("it is a JSON list. Write one object on each line");
  if (!file.encoding.startsWith("utf-")) warn(`${path} is not UTF-8, so it is read as ${file.encoding}.`);
  if (opening.startsWith("{") || /\.(jsonl|ndjson)$/i.test(path)) yield* readJsonLines(file.lines());
  else yield* (await import("./csv.ts")).readCsv(file);
}

async function openingOf(file: TextFile): Promise<string | undefined> {
  for await (const { text } of file.lines()) if (text.trim() && !isFence(text)) return text.trim();
}
