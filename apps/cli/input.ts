import { Buffer } from "node:buffer";
import { readFile } from "node:fs/promises";
import process from "node:process";
import { decodeText } from "../../mod.ts";
import { messageOf, UsageError } from "./exit.ts";

/** The text of a file, or of standard input where the path is `-`. */
export async function readText(path: string): Promise<string> {
  try {
    return decodeText(path === "-" ? Buffer.concat(await process.stdin.toArray()) : await readFile(path));
  } catch (cause) {
    const why = (cause as { code?: string }).code === "ENOENT" ? "there is no such file" : messageOf(cause);
    throw new UsageError(`Cannot read ${path === "-" ? "standard input" : path}: ${why}.`, { cause });
  }
}
