import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatch, structuredPatch } from "diff";

/** A diff costs the square of the lines that differ. Past this many, all lines are shown as replaced. */
const MOST_DIFFERENCES = 1_000;

export function unifiedDiff(oldName: string, newName: string, before: string, after: string): string {
  const options = { context: 3, maxEditLength: MOST_DIFFERENCES };
  const patch = structuredPatch(oldName, newName, before, after, undefined, undefined, options);
  return formatPatch(patch ?? allReplaced(oldName, newName, before, after), FILE_HEADERS_ONLY);
}

function allReplaced(
  oldFileName: string,
  newFileName: string,
  before: string,
  after: string,
): StructuredPatch {
  const [removed, added] = [before, after].map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const marked = (sign: string) => (line: string): string[] =>
    line.endsWith("\n") ? [sign + line.slice(0, -1)] : [sign + line, "\\ No newline at end of file"];
  const lines = [...removed.flatMap(marked("-")), ...added.flatMap(marked("+"))];
  const hunk = { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines };
  return { oldFileName, newFileName, oldHeader: undefined, newHeader: undefined, hunks: [hunk] };
}
