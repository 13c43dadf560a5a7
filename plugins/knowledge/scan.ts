import type { Stats } from "node:fs";
import { lstat, readdir, realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { isInside } from "../tools/files/fence.ts";
import { reasonOf } from "../tools/files/text_file.ts";

const DOCUMENT = /\.(md|markdown|mdx|txt|text|rst|html?)$/i;
const IGNORED = /^\.|^node_modules$/;
const AT_ONCE = 64;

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
  const folders: string[] = [];

  function skip(path: string, error: unknown): void {
    const vanished = ["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");
    if (!vanished || sources.includes(path)) warn(`Skipped the knowledge in ${path}: ${reasonOf(error)}.`);
  }

  async function visit(path: string): Promise<void> {
    const named = sources.includes(path);
    if (!named && IGNORED.test(basename(path))) return;
    let info = await (named ? stat : lstat)(path);
    if (info.isDirectory()) return void folders.push(path);
    if (info.isSymbolicLink()) info = await follow(path, sources);
    if (info.isFile() && (named || DOCUMENT.test(path))) {
      stamps.set(path, `${info.ctimeMs}:${info.mtimeMs}:${info.size}`);
    }
  }

  await visit(start).catch((error) => skip(start, error));
  for (const folder of folders) {
    onFolder(folder);
    const paths = (await readdir(folder).catch((error) => skip(folder, error)) ?? []).map((name) =>
      join(folder, name)
    );
    for (let from = 0; from < paths.length; from += AT_ONCE) {
      signal.throwIfAborted();
      await Promise.all(
        paths.slice(from, from + AT_ONCE).map((path) => visit(path).catch((error) => skip(path, error))),
      );
    }
  }
  return stamps;
}

/** When the file with this stamp last changed, in epoch milliseconds. */
export function changedAt(stamp: string): number {
  return parseFloat(stamp);
}

async function follow(link: string, sources: readonly string[]): Promise<Stats> {
  const target = await realpath(link);
  const roots = await Promise.all(sources.map((source) => realpath(source).catch(() => source)));
  if (roots.some((root) => isInside(root, target)) && !basename(target).startsWith(".")) return stat(target);
  throw new Error("it links to something outside the agent's knowledge. List that too, to have it searched");
}
