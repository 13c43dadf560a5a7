import { Buffer } from "node:buffer";
import { readFile } from "node:fs/promises";
import process from "node:process";
import { decodeText, type Json } from "../../mod.ts";
import { messageOf } from "../errors.ts";
import { UsageError } from "./exit.ts";

const LONGEST_MESSAGE = 32 * 1024 * 1024;

/** Standard input, which fails where a message is too long: the whole of it, or else each line. */
export async function* pipedMessages(unit: "whole" | "line"): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of process.stdin) {
    size = unit === "line" && chunk.includes("\n") ? 0 : size + chunk.length;
    if (size > LONGEST_MESSAGE) throw new UsageError("The message on standard input is over 32 MiB.");
    yield chunk;
  }
}

/** The text of a file, or of standard input where the path is `-`. */
export async function readText(path: string): Promise<string> {
  try {
    return decodeText(path === "-" ? Buffer.concat(await process.stdin.toArray()) : await readFile(path));
  } catch (cause) {
    const why = (cause as { code?: string }).code === "ENOENT" ? "there is no such file" : messageOf(cause);
    throw new UsageError(`Cannot read ${path === "-" ? "standard input" : path}: ${why}.`, { cause });
  }
}

/** The JSON in an argument, a flag or an answer, which `what` names. */
export function readJson(text: string, what: string): Json {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new UsageError(`${what} is not JSON: ${messageOf(cause)}. Text needs double quotes around it.`, {
      cause,
    });
  }
}
