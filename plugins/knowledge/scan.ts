import { existsSync, lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { setImmediate as yieldTurn } from "node:timers/promises";
import { isInside } from "../tools/files/fence.ts";
import { reasonOf } from "../tools/files/text_file.ts";

const DOCUMENT = /\.(md|markdown|mdx|txt|text|rst|html?|pdf|docx)$/i;
const IGNORED = /^\.|^node_modules$/;
/** Synchronous calls are several times faster, so a scan makes this many and then lets other work run. */
const PATHS_A_TURN = 500;
const MOST_NAMED = 5;

export interface ScanOptions {
  /** The files and folders that the agent names. Each is read whatever its name, and no link leaves them. */
  readonly sources: readonly string[];
  /** Called before a folder is listed. */
  onFolder(path: string): void;
  warn(message: string): void;
  readonly signal: AbortSignal;
}

/** The documents at or under a path, each with a stamp that changes when it does. */
export async function scan(
  start: string,
  { sources, onFolder, warn, signal }: ScanOptions,
): Promise<Map<string, string>> {
  const stamps = new Map<string, string>();
  const paths = [start];
  const others: string[] = [];

  function visit(path: string, named: boolean): void {
    if (!named && IGNORED.test(basename(path))) return;
    const entry = named ? statSync(path) : lstatSync(path);
    if (entry.isDirectory()) {
      onFolder(path);
      for (const name of readdirSync(path)) paths.push(join(path, name));
      return;
    }
    const info = entry.isSymbolicLink() ? follow(path, sources) : entry;
    if (info.isFile() && (named || DOCUMENT.test(path))) {
      stamps.set(path, `${info.ctimeMs}:${info.mtimeMs}:${info.size}`);
    } else if (info.isFile()) {
      others.push(path);
    } else {
      throw new Error(info.isDirectory() ? "it links to a folder" : "it is not a regular file");
    }
  }

  for (const [index, path] of paths.entries()) {
    if (index && index % PATHS_A_TURN === 0) await yieldTurn();
    signal.throwIfAborted();
    const named = sources.includes(path);
    try {
      visit(path, named);
    } catch (error) {
      const vanished = ["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");
      if (named || !vanished) {
        warn(`Skipped the knowledge in ${path}: ${reasonOf(error)}.`);
      }
    }
  }
  if (others.length) warn(otherKindsWarning(start, others));
  return stamps;
}

/** One warning for all, as a folder can hold thousands of images. */
function otherKindsWarning(start: string, paths: readonly string[]): string {
  const names = paths.toSorted().slice(0, MOST_NAMED).map((path) => relative(start, path) || basename(path));
  const more = paths.length > MOST_NAMED ? ` and ${paths.length - MOST_NAMED} more` : "";
  return `Skipped the knowledge in ${start} that is not Markdown, text, HTML, PDF or .docx: ${
    names.join(", ")
  }${more}.`;
}

/** When the file with this stamp last changed, in epoch milliseconds. */
export function changedAt(stamp: string): number {
  return parseFloat(stamp);
}

function follow(link: string, sources: readonly string[]): Stats {
  const target = realpathSync(link);
  const roots = sources.filter((source) => existsSync(source)).map((source) => realpathSync(source));
  if (roots.some((root) => isInside(root, target)) && !IGNORED.test(basename(target))) {
    return statSync(target);
  }
  throw new Error("it links to something outside the agent's knowledge. List that too, to have it searched");
}
