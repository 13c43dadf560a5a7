import { Buffer } from "node:buffer";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import process from "node:process";
import { decodeText, type Json, StoreError } from "../../mod.ts";
import { messageOf } from "../errors.ts";
import { parseKeepingDigits } from "../json.ts";
import { UsageError } from "./exit.ts";

const LONGEST_MESSAGE = 32 * 1024 * 1024;
const LONGEST_EXPORT = 256 * 1024 * 1024;

/** Standard input, which fails where a message is too long: the whole of it, or else each line. */
export async function* pipedMessages(unit: "whole" | "line"): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of process.stdin) {
    size = unit === "line" && chunk.includes("\n") ? 0 : size + chunk.length;
    if (size > LONGEST_MESSAGE) throw new UsageError("The message on standard input is over 32 MiB.");
    yield chunk;
  }
}

/** The text of an exported run, from a file, or from standard input where the path is `-`. */
export async function readExport(path: string): Promise<string> {
  const text = await readUpTo(LONGEST_EXPORT, path).then((bytes) => bytes && decodeText(bytes)).catch(
    (cause) => {
      const why = cause.code === "ENOENT" ? "there is no such file" : messageOf(cause);
      throw new UsageError(`Cannot read ${path === "-" ? "standard input" : path}: ${why}.`, { cause });
    },
  );
  if (text !== undefined) return text;
  throw new StoreError(`Cannot read the export: it is over ${LONGEST_EXPORT / 2 ** 20} MiB.`);
}

/** Gives nothing where there is more. A file's size tells at once, and a pipe is read only that far. */
async function readUpTo(limit: number, path: string): Promise<Buffer | undefined> {
  if (path !== "-" && (await stat(path)).size > limit) return undefined;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The JSON in an argument, a flag or an answer, which `what` names. */
export function readJson(text: string, what: string): Json {
  try {
    return parseKeepingDigits(text);
  } catch (cause) {
    throw new UsageError(`${what} is not JSON: ${messageOf(cause)}.`, {
      cause,
    });
  }
}
