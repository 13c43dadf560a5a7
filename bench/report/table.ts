import { rounded } from "../harness/statistics.ts";

/** Markdown, padded so that it reads in a terminal too. No rows give no table. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  if (!rows.length) return "";
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column].length)));
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line)
    .join("\n");
}

export function number(value: number): string {
  return rounded(value).toLocaleString("en", { maximumSignificantDigits: 3 });
}

export function verdict(met: boolean): string {
  return met ? "met" : "**missed**";
}

export function paragraphs(...parts: string[]): string {
  return parts.filter(Boolean).join("\n\n");
}
