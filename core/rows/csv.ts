import { Readable } from "node:stream";
import { type InfoRecord, parse } from "csv-parse";
import { columnsOf, DIALECT, findHeader, type Header } from "./csv_header.ts";
import { isFence, type Row } from "./row.ts";
import { LONGEST_ROW, type TextFile } from "./lines.ts";

const UNCLOSED = 'A quote is opened here and not closed. Write a quote inside a quoted cell as "".';
const TOTAL =
  /^((grand|sub)[ -]?)?(totals?|sum|average|count|summe|gesamt|totale|totaal|totalt|summa|итого|合计|合計)\s*:?$/i;
/** A number, with any currency or unit around it. */
const AMOUNT = /^\D{0,4}\d[\d\s.,']*\D{0,4}$/;
const UNIT = /^(\([^()]{1,12}\)|\[[^[\]]{1,12}\])$/;

/** Reads a table as a spreadsheet saved it. Every value stays text, so that `007` and `1,5` arrive as written. */
export async function* readCsv(file: TextFile): AsyncGenerator<Row> {
  const header = await findHeader(file);
  if ("problem" in header) return yield header;
  let line = header.line + 1;
  let unclosed = false;
  let failure: unknown;

  // An error in a stream would discard the rows that are read but not yet taken, so both kinds only end it.
  async function* body(): AsyncGenerator<string> {
    try {
      for await (const { line, text } of file.lines()) {
        if (unclosed) return;
        if (line > header.line && text !== "\x1a") yield `${text}\n`;
      }
    } catch (error) {
      failure = error;
    }
  }

  const source = Readable.from(body());
  const records: AsyncIterable<{ record: string[]; raw: string; info: InfoRecord }> = source.pipe(parse({
    ...DIALECT,
    delimiter: header.separator,
    raw: true,
    info: true,
    max_record_size: LONGEST_ROW,
    on_skip: () => void (unclosed = true),
  }));
  try {
    for await (const { record, raw, info } of records) {
      const spansLines = header.line + info.lines > line;
      // A quote that is left open swallows the rows up to the next one.
      if (spansLines && hasStrayQuote(raw, header)) yield { line, problem: UNCLOSED };
      else if (record.some((cell) => cell.trim()) && !repeats(record, header) && !isFence(raw)) {
        yield rowOf(line, record, header);
      }
      line = header.line + info.lines + 1;
    }
  } finally {
    source.destroy();
  }
  if (failure) throw failure;
  if (unclosed) yield { line, problem: UNCLOSED };
}

/** In a well-formed row, each quote is doubled or is at the edge of a cell. */
function hasStrayQuote(raw: string, { separator }: Header): boolean {
  const outside = raw.split('"').filter((_text, index) => index % 2 === 0);
  const isEdge = (character = separator): boolean => character === separator || character === "\n";
  return outside.some((text, index) =>
    (index > 0 && !isEdge(text[0])) || (index < outside.length - 1 && !isEdge(/([^ ]) *$/.exec(text)?.[1]))
  ) || raw.split('"').length % 2 === 0;
}

/** Exports that were joined have their header more than once. */
function repeats(cells: readonly string[], { columns }: Header): boolean {
  const names = columnsOf(cells);
  return columns.filter(Boolean).length > 1 && columns.every((name, index) => name === (names[index] ?? ""));
}

/** A spreadsheet's rows about its columns would otherwise run, and be paid for. */
function noteKindOf(cells: readonly string[]): "totals" | "units" | undefined {
  const [first, ...rest] = cells.map((cell) => cell.trim()).filter(Boolean);
  if (cells.length < 2) return undefined;
  if (TOTAL.test(first) && rest.every((cell) => AMOUNT.test(cell))) return "totals";
  return [first, ...rest].every((cell) => UNIT.test(cell)) ? "units" : undefined;
}

function rowOf(line: number, cells: readonly string[], { columns, separator }: Header): Row {
  // The first column of a data frame's export is its index, which has no name.
  const stray = cells.findIndex((cell, index) => index > 0 && !columns[index] && cell.trim());
  if (stray >= 0) {
    const problem = `Cell ${stray + 1} has no header. ` +
      `Name its column, or put quotes around a cell that holds ${JSON.stringify(separator)}.`;
    return { line, problem };
  }
  const kind = noteKindOf(cells);
  if (kind) {
    return { line, problem: `This looks like a row of ${kind}. Remove it, or give it an id if it is meant.` };
  }
  const named = columns.flatMap((name, index) => name ? [[name, cells[index] ?? ""]] : []);
  const { id, message, file, ...variables }: Record<string, string> = Object.fromEntries(named);
  return { line, value: { id: id?.trim(), message, variables, files: file?.trim() || undefined } };
}
