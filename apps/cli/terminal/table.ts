import type { Terminal } from "./terminal.ts";
import { clip, oneLine, pad, widthOf } from "./text.ts";

export interface Column {
  readonly title: string;
  readonly align?: "right";
  /** Its cells are cut where the table would be wider than the terminal. */
  readonly shrinks?: boolean;
  /** It is left out where all its cells are empty. */
  readonly optional?: boolean;
  /** For the last column: where little room is left for it, each cell gets a line of its own. */
  readonly folds?: boolean;
  paint?(cell: string): string;
}

const GAP = "  ";
const NARROWEST = 8;
const NARROWEST_UNFOLDED = 40;

/** Prints rows of text from outside under their titles. */
export function printTable(
  terminal: Terminal,
  offered: readonly Column[],
  rows: readonly (readonly string[])[],
): void {
  const isShown = (_: unknown, at: number): boolean => !offered[at].optional || rows.some((row) => row[at]);
  const columns = offered.filter(isShown);
  const titles = columns.map(({ title }) => title);
  const cells = rows.map((row) => row.filter(isShown).map(oneLine));
  const wanted = titles.map((title, at) =>
    cells.reduce((most, row) => Math.max(most, widthOf(row[at])), title.length)
  );
  const room = terminal.outWidth - GAP.length * (columns.length - 1);
  const last = columns.at(-1)!;
  const isFolded = last.folds &&
    fit(columns, wanted, room).at(-1)! < Math.min(wanted.at(-1)!, NARROWEST_UNFOLDED);
  const inLine = isFolded ? columns.slice(0, -1) : columns;
  const widths = fit(inLine, wanted.slice(0, inLine.length), isFolded ? room + GAP.length : room);
  const line = (row: readonly string[], isPainted: boolean): string =>
    inLine.map(({ align, paint }, at) => {
      const cell = clip(row[at], widths[at]);
      return pad(isPainted && paint ? paint(cell) : cell, widths[at], align);
    }).join(GAP).trimEnd();
  const below = (cell: string): string[] =>
    isFolded && cell ? [GAP + (last.paint ?? String)(clip(cell, terminal.outWidth - GAP.length))] : [];
  const lines = cells.flatMap((row) => [line(row, true), ...below(row.at(-1)!)]);
  terminal.print([terminal.outStyle.dim(line(titles, false)), ...lines].join("\n"));
}

/** The columns furthest to the right give way first. */
function fit(columns: readonly Column[], wanted: readonly number[], room: number): number[] {
  const widths = [...wanted];
  let excess = wanted.reduce((sum, width) => sum + width, 0) - room;
  for (let at = columns.length - 1; at >= 0 && excess > 0; at--) {
    const given = columns[at].shrinks ? Math.max(0, Math.min(excess, widths[at] - NARROWEST)) : 0;
    widths[at] -= given;
    excess -= given;
  }
  return widths;
}
