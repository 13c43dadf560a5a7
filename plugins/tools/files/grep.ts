import { readdir, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import type { PluginHost } from "../../../core/contracts/plugin.ts";
import { messageOf } from "../../../core/data/errors.ts";
import { EncodingError } from "../../../core/util/encoding.ts";
import type { Settings } from "../settings.ts";
import { type Fence, workingDirectory } from "./fence.ts";
import { matchLines } from "./matcher.ts";
import { readTextFile, reasonOf } from "./text_file.ts";

const MOST_FILES = 20_000;
const MOST_NAMED = 10;
const SKIPPED_FOLDERS = [".git", "node_modules", ".venv", "__pycache__"];

/** The matching lines as `path:line: text`, then a note on anything that was not searched. */
export async function grep(
  { pattern, path = "." }: { readonly pattern: string; readonly path?: string },
  settings: Settings["grep"],
  host: PluginHost,
  signal: AbortSignal,
): Promise<string> {
  const fence = await workingDirectory(settings, host);
  const start = await fence.enter(path);
  const fail = (name: string) => (cause: unknown): never => {
    signal.throwIfAborted();
    throw new Error(`Cannot search "${name}": ${reasonOf(cause)}.`, { cause });
  };
  const isFolder = (await stat(start).catch(fail(path))).isDirectory();
  const lines: string[] = [];
  const notes: string[] = [];
  const unread: string[] = [];
  const search = { pattern: compile(pattern), timeout: settings.match_timeout_ms };
  let searched = 0;
  for await (const file of isFolder ? filesUnder(start, fence) : [start]) {
    signal.throwIfAborted();
    if (++searched > MOST_FILES) {
      notes.push(`[Stopped after ${MOST_FILES} files. Give a narrower path.]`);
      break;
    }
    const name = relative(fence.root, file);
    const skip = (error: unknown): undefined => {
      // A binary file holds no lines to miss, but one that could not be decoded or opened may.
      if (error instanceof EncodingError || "code" in Object(error)) unread.push(name);
    };
    const read = await readTextFile(file, settings.max_bytes).catch(isFolder ? skip : fail(name));
    if (!read) continue;
    if (read.cut) {
      notes.push(`[Only the first ${settings.max_bytes} bytes of ${name} were searched.]`);
    }
    const limit = settings.max_results + 1 - lines.length;
    const matches = await matchLines({ ...search, text: read.text, limit }, signal).catch(fail(name));
    for (const [line, text] of matches) lines.push(`${name}:${line}: ${text}`);
    if (lines.splice(settings.max_results).length) {
      notes.push(`[Stopped at ${settings.max_results} matches. Give a narrower pattern or path.]`);
      break;
    }
  }
  if (unread.length) {
    const names = unread.slice(0, MOST_NAMED).join(", ") + (unread.length > MOST_NAMED ? " and more" : "");
    notes.push(`[Not searched, as their text could not be read: ${names}.]`);
  }
  return [lines.join("\n") || "No lines match.", ...notes].join("\n");
}

function compile(pattern: string): RegExp {
  const source = pattern.replace(/^\(\?i\)/, "");
  // Unicode mode refuses needless escapes such as \-, so it is on only for what cannot work without it.
  const flags = (source === pattern ? "" : "i") +
    (/\\[pPu]\{/.test(source) ? "u" : "");
  try {
    return new RegExp(source, flags);
  } catch (cause) {
    throw new Error(
      `${messageOf(cause)}. Put a backslash before a character to match it as it is.`,
      { cause },
    );
  }
}

/** Links are not followed: what they lead to is either found by its own name or out of bounds. */
async function* filesUnder(folder: string, fence: Fence): AsyncGenerator<string> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
    const path = join(folder, entry.name);
    if (fence.hides(path)) continue;
    if (entry.isFile()) yield path;
    else if (entry.isDirectory() && !SKIPPED_FOLDERS.includes(entry.name)) {
      yield* filesUnder(path, fence);
    }
  }
}
