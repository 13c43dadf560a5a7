import { parse } from "csv-parse/sync";
import type { Line, TextFile } from "./lines.ts";

export interface Header {
  readonly line: number;
  readonly separator: string;
  /** `id`, `message` and `file` are in lower case. A column with no name is empty. */
  readonly columns: readonly string[];
}

interface Mistake {
  readonly line: number;
  readonly problem: string;
}

export const DIALECT = {
  record_delimiter: "\n",
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
  skip_records_with_error: true,
} as const;

const SEPARATORS = [",", ";", "\t", "|"];
/** A table of one column has no separator, so a comma in it is text. */
const NO_SEPARATOR = "\0";
const MOST_TITLE_LINES = 50;
const LONGEST_HEADER = 100_000;

/**
 * The header is the first line with a `message` cell or, where none has one, with a `file` cell.
 * That also tells the separator. What is above is a title.
 */
export async function findHeader(file: TextFile): Promise<Header | Mistake> {
  const header = await headerWith("message", file) ?? await headerWith("file", file);
  if (header) return header;
  const problem = 'No header has a column named "message" or "file".';
  for await (const { line, text } of topOf(file)) {
    return { line, problem: `${problem} The file starts with ${JSON.stringify(text.slice(0, 60))}.` };
  }
  return { line: 1, problem };
}

async function* topOf(file: TextFile): AsyncGenerator<Line> {
  for await (const line of file.lines()) {
    if (line.line > MOST_TITLE_LINES) return;
    if (line.text.trim()) yield line;
  }
}

async function headerWith(column: string, file: TextFile): Promise<Header | Mistake | undefined> {
  let lone: Header | undefined;
  for await (const { line, text } of topOf(file)) {
    const [header, rival] = text.length > LONGEST_HEADER ? [] : readingsOf(line, text, column);
    // The word alone is a title, where a whole header comes next.
    if (lone && !(header?.columns.length > 1)) break;
    if (!header) continue;
    if (header.columns.length === 1) {
      lone = header;
      continue;
    }
    if (rival) {
      const both = [header, rival].map(({ separator }) => JSON.stringify(separator)).join(" or ");
      return { line, problem: `The separator could be ${both}. Put quotes around the names that hold one.` };
    }
    const twice = header.columns.find((name, index) => name && header.columns.indexOf(name) < index);
    return twice ? { line, problem: `There are two columns named "${twice}". Rename one.` } : header;
  }
  return lone;
}

export function columnsOf(cells: readonly string[]): string[] {
  return cells.map((cell) => cell.trim().replace(/^(id|message|file)$/i, (name) => name.toLowerCase()));
}

function readingsOf(line: number, text: string, column: string): Header[] {
  const readings = [NO_SEPARATOR, ...SEPARATORS]
    .map((separator) => ({ line, separator, columns: columnsOf(cellsOf(text, separator)) }))
    .filter(({ columns }) => columns.includes(column));
  const tables = readings.filter(({ columns }) => columns.length > 1);
  return tables.length ? tables : readings.slice(0, 1);
}

function cellsOf(text: string, delimiter: string): string[] {
  return parse(text, { ...DIALECT, delimiter })[0] ?? [];
}
