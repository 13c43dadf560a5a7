import { join } from "node:path";
import type { ConfigurationError, Problem } from "../data/errors.ts";
import { readText } from "./source.ts";

export interface Dotenv {
  readonly values: Record<string, string>;
  readonly warnings: Problem[];
}

const ASSIGNMENT = /[^\S\n]*(?:export[^\S\n]+)?([A-Za-z_][\w.-]*)[^\S\n]*[=:][^\S\n]*/y;
const QUOTED =
  /(?:"((?:[^"\\]|\\[^])*)"|'([^']*)'|`([^`]*)`|“([^”\n]*)”|‘([^’\n]*)’)[^\S\n]*(?:#[^\n]*)?(?=\n|$)/y;
const REST_OF_LINE = /[^\n]*/y;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", '"': '"', "\\": "\\" };

/** Reads the `.env` in `dir`. Having none is fine, and so is a folder of that name, as Python users have. */
export async function readDotenv(dir: string): Promise<Dotenv> {
  const file = join(dir, ".env");
  try {
    return parseDotenv(await readText(file), file);
  } catch (error) {
    const { cause, problems } = error as ConfigurationError;
    const absent = ["ENOENT", "EISDIR"].includes((cause as { code: string })?.code);
    return { values: {}, warnings: absent ? [] : [...problems] };
  }
}

/**
 * A line that cannot be read draws a warning, which never quotes it. `parseEnv` of `node:util` will not do: it
 * cuts a password at its `#`, skips bad lines in silence, and reads quotes differently on Node and on Deno.
 */
export function parseDotenv(text: string, file: string): Dotenv {
  const values = new Map<string, string>();
  const warnings: Problem[] = [];
  let position = 0;
  let line = 1;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const match = pattern.exec(text);
    if (match) position = pattern.lastIndex;
    return match;
  };
  const skip = (why: string): void =>
    void warnings.push({ message: `This line is skipped: ${why}.`, path: [], file, line, column: 1 });

  for (; position < text.length; position++, line++) {
    const assignment = take(ASSIGNMENT);
    const quoted = assignment && take(QUOTED);
    const rest = take(REST_OF_LINE)![0];
    if (!assignment) {
      if (!/^\s*(#|$)/.test(rest)) skip("write it as NAME=value");
    } else if (quoted) {
      const escaped = quoted[1]?.replace(/\\(.)/g, (whole, letter) => ESCAPES[letter] ?? whole);
      values.set(assignment[1], escaped ?? quoted.slice(2).join(""));
      line += quoted[0].split("\n").length - 1;
    } else if (/^["']/.test(rest)) skip(`the value of ${assignment[1]} must end with its closing quote`);
    // As in a shell, a "#" starts a comment only after a space.
    else values.set(assignment[1], (assignment[0].slice(-1) + rest).split(/\s#/)[0].slice(1).trim());
  }
  return { values: Object.fromEntries(values), warnings };
}
