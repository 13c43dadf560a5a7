import { mkdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { decodeText } from "../../../mod.ts";
import { messageOf } from "../../errors.ts";
import { UsageError } from "../exit.ts";

const REPORT_START = /^\s*($|\{\s*"format":\s*"troupe\.eval"|(<\?xml[^>]*>\s*)?<testsuite)/;

/** Removes earlier reports, so that an eval which breaks off leaves none that says it passed. */
export async function clearReports(paths: readonly string[], baseline: string | undefined): Promise<void> {
  const all = [...paths, ...baseline === undefined ? [] : [baseline]].map((path) => resolve(path));
  if (new Set(all).size < all.length) {
    throw new UsageError("Give --out, --junit and --baseline a file each, or one would overwrite another.");
  }
  for (const path of paths) {
    try {
      const found = await stat(path).catch(() => undefined);
      // Such as /dev/stdout.
      if (found && !found.isFile() && !found.isDirectory()) continue;
      if (found && !REPORT_START.test(await decodeText(await readFile(path)))) {
        throw new Error("it holds something else.");
      }
      // Where the report cannot be written, that should show before any money is spent.
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, "");
      await rm(path);
    } catch (cause) {
      throw new UsageError(`Cannot write a report to ${path}: ${messageOf(cause)}`, { cause });
    }
  }
}
