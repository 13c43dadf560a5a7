import { Readable } from "node:stream";
import { CsvError, type InfoRecord, parse } from "csv-parse";
import { columnsOf, DIALECT, findHeader, type Header } from "./csv_header.ts";
import type { Row } from "./row.ts";
import { readLines } from "./text.ts";

/** Reads a table as a spreadsheet saved it. Every value stays text, so that `007` and `1,5` arrive as written. */
export async function* readCsv(path: string): AsyncGenerator<Row> {
  const header = await findHeader(path);
  if ("problem" in header) return yield header;
  let line = header.line + 1;
  let unclosed = false;
  const parser = parse({
    ...DIALECT,
    delimiter: header.separator,
    raw: true,
    info: true,
    // An error would discard the rows that are read but not yet taken, and with them the count of lines.
    skip_records_with_error: true,
    on_skip: (error: CsvError | undefined) => void (unclosed ||= error !== undefined),
  });
  const source = Readable.from(linesAfter(path, header.line)).on("error", (error) => parser.destroy(error));
  try {
    const records: AsyncIterable<{ record: string[]; raw: string; info: InfoRecord }> = source.pipe(parser);
    for await (const { record, raw, info } of records) {
      const spansLines = header.line + info.lines > line;
      // A quote that is left open swallows the rows up to the next one.
      if (spansLines && raw.split('"').length % 2 === 0) yield { line, problem: UNCLOSED };
      else if (record.some((cell) => cell.trim()) && !repeats(record, header)) yield rowOf(line, record, header);
      line = header.line + info.lines + 1;
    }
  } finally {
    source.destroy();
  }
  if (unclosed) yield { line, problem: UNCLOSED };
}

const UNCLOSED = 'A quote is opened here and not closed. Write a quote inside a quoted cell as "".';

async function* linesAfter(path: string, last: number): AsyncGenerator<string> {
  for await (const { line, text } of readLines(path)) if (line > last && text !== "\x1a") yield `${text}\n`;
}

/** Exports that were joined have their header more than once. */
function repeats(cells: readonly string[], { columns }: Header): boolean {
  const names = columnsOf(cells);
  return columns.filter(Boolean).length > 1 && columns.every((name, index) => name === (names[index] ?? ""));
}

function rowOf(line: number, cells: readonly string[], { columns, separator }: Header): Row {
  // The first column of a data frame's export is its index, which has no name.
  const stray = cells.findIndex((cell, index) => index > 0 && !columns[index] && cell.trim());
  if (stray >= 0) {
    const problem = `Cell ${stray + 1} has no header. ` +
      `Name its column, or put quotes around a cell that holds ${JSON.stringify(separator)}.`;
    return { line, problem };
  }
  const named = columns.flatMap((name, index) => name ? [[name, cells[index] ?? ""]] : []);
  const { id, message, file, ...variables }: Record<string, string> = Object.fromEntries(named);
  return { line, value: { id: id?.trim(), message, variables, files: file?.trim() || undefined } };
}
