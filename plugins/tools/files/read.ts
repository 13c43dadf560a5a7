import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { PluginHost } from "../../../core/contracts/plugin.ts";
import type { Settings } from "../settings.ts";
import { workingDirectory } from "./fence.ts";
import { readTextFile, reasonOf, type TextFile, withCutNote } from "./text_file.ts";

/** How far into a file a range of lines can lie. */
const FURTHEST_BYTE = 50_000_000;

export async function readFile(
  { path, start_line, end_line }: {
    readonly path: string;
    readonly start_line?: number;
    readonly end_line?: number;
  },
  { root, max_bytes }: Settings["file_reader"],
  host: PluginHost,
): Promise<string> {
  const real = await (await workingDirectory({ root }, host)).enter(path);
  const whole = start_line === undefined && end_line === undefined;
  try {
    const file = await readTextFile(real, whole ? max_bytes : Math.max(max_bytes, FURTHEST_BYTE));
    if (!file.size) return "[The file is empty.]";
    return whole ? withCutNote(file) : linesOf(file, start_line ?? 1, end_line ?? Infinity, max_bytes);
  } catch (cause) {
    throw new Error(`Cannot read "${path}": ${reasonOf(cause)}.`, { cause });
  }
}

/** The lines as they are, so that they can be copied into an edit, and then a note of where they lie. */
function linesOf({ text, cut }: TextFile, first: number, last: number, maxBytes: number): string {
  if (last < first) throw new Error("end_line is before start_line");
  const { range, count } = findLines(text.replace(/\n$/, ""), first, last);
  if (first > count) {
    throw new Error(cut ? `only its first ${count} lines can be reached` : `it ends at line ${count}`);
  }
  const { read } = new TextEncoder().encodeInto(range, new Uint8Array(Math.min(maxBytes, range.length * 3)));
  const shown = range.slice(0, read);
  const reached = first + shown.split("\n").length - 1;
  const note = read < range.length
    ? `Cut at ${maxBytes} bytes, in line ${reached}`
    : `Lines ${first} to ${reached} of ${count}${cut ? " or more" : ""}`;
  return `${shown}\n[${note}.]`;
}

/** It does not split the text, as a list of millions of short lines takes many times their size. */
function findLines(text: string, first: number, last: number): { range: string; count: number } {
  let [start, end, count] = [0, text.length, 1];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) {
    if (count === last) end = at;
    count++;
    if (count === first) start = at + 1;
  }
  return { range: text.slice(start, end), count };
}

export async function listFiles(
  path: string,
  settings: Settings["list_files"],
  host: PluginHost,
): Promise<string> {
  const fence = await workingDirectory(settings, host);
  const folder = await fence.enter(path);
  const entries = await readdir(folder, { withFileTypes: true }).catch(
    (cause) => {
      throw new Error(`Cannot list "${path}": ${reasonOf(cause)}.`, { cause });
    },
  );
  const names = entries
    .filter(({ name }) => !fence.hides(join(folder, name)))
    .map((entry) => entry.isDirectory() ? `${entry.name}/` : entry.name)
    .sort();
  const more = names.splice(settings.max_results).length;
  if (more) names.push(`[Cut: ${more} more.]`);
  return names.join("\n") || "[The folder is empty.]";
}
