import { resolve } from "node:path";
import type { Path } from "../../core/config/document.ts";
import { Reader } from "../../core/config/reader.ts";
import { Report } from "../../core/config/report.ts";
import { messageOf } from "../../core/data/errors.ts";
import { readRows } from "../../core/rows/mod.ts";
import { type CaseEntry, evalCase } from "./schema.ts";

/** A case as it was written, and where. */
export interface WrittenCase {
  readonly entry: CaseEntry;
  /** The folder that its paths start from. */
  readonly dir: string;
  readonly report: Report;
  readonly path: Path;
}

/** An eval has no `${VAR}`: what it expects is all in its files. */
export const NO_ENV = (): undefined => undefined;

/** The cases that an eval lists, or those in the CSV or JSON Lines file that it names. */
export async function readCases(
  report: Report,
  dir: string,
  warn: (message: string) => void,
): Promise<WrittenCase[]> {
  const written = report.written(["cases"]) ?? [];
  if (Array.isArray(written)) {
    return [...written.keys()].flatMap((index) => readCase(report, ["cases", index], dir));
  }
  if (typeof written !== "string") {
    report.problem(["cases"], "Expected a list of cases, or the path of a CSV or JSON Lines file.");
    return [];
  }
  const file = resolve(dir, written);
  const cases: WrittenCase[] = [];
  try {
    for await (const row of readRows(file, warn)) {
      const source = { data: "value" in row ? row.value : {}, placeOf: () => ({ file, line: row.line }) };
      const rowReport = new Report(source, report.findings);
      if ("problem" in row) rowReport.problem([], row.problem);
      else cases.push(...readCase(rowReport, [], resolve(file, "..")));
    }
  } catch (error) {
    report.problem(["cases"], messageOf(error));
  }
  refuseNotes(cases);
  return cases;
}

/** In a table whose other rows have messages, a row with none is a note, such as a row of units. */
function refuseNotes(cases: readonly WrittenCase[]): void {
  const blank = cases.filter(({ entry }) => entry.message?.trim() === "" && !entry.files);
  if (blank.length === cases.length) return;
  for (const { report } of blank) report.problem([], "The message is empty. Write one, or remove the row.");
}

function readCase(report: Report, path: Path, dir: string): WrittenCase[] {
  const entry = new Reader(report, NO_ENV).read(evalCase, path);
  return entry ? [{ entry, dir, report, path }] : [];
}
