import { readFile, stat } from "node:fs/promises";
import { extname } from "node:path";
import { ConfigurationError, messageOf, type Problem } from "../data/errors.ts";
import { type Document, MOST_BYTES, ParseError, type Path, positionsIn } from "./document.ts";
import { sizeMistake, TOO_LARGE } from "./document.ts";
import { decodeText } from "../util/text.ts";

/** A config's data, and where it came from. */
export interface Source extends Pick<Document, "data" | "spellingOf"> {
  placeOf(path: Path): Pick<Problem, "file" | "line" | "column">;
}

export function objectSource(data: unknown): Source {
  const mistake = sizeMistake(data);
  if (mistake) throw new ConfigurationError(mistake);
  return { data, placeOf: () => ({}) };
}

/** Reads YAML, JSON or TOML. It throws a `ConfigurationError` where it cannot. */
export async function fileSource(file: string): Promise<Source> {
  const text = await readText(file);
  const positionAt = positionsIn(text);
  try {
    const { data, offsetOf, spellingOf } = await parse(text, extname(file).toLowerCase());
    const message = sizeMistake(data);
    if (message) throw new ParseError({ message, offset: 0 });
    const placeOf: Source["placeOf"] = (path) => {
      const offset = offsetOf(path);
      return offset === undefined ? { file } : { file, ...positionAt(offset) };
    };
    return { data, spellingOf, placeOf };
  } catch (cause) {
    if (!(cause instanceof ParseError)) throw cause;
    throw new ConfigurationError(
      cause.mistakes.map(({ message, offset }) => ({ message, path: [], file, ...positionAt(offset) })),
    );
  }
}

async function parse(text: string, extension: string): Promise<Document> {
  const mended = mendPaste(text);
  if (extension === ".toml") return (await import("./toml.ts")).parseTomlDocument(mended);
  const { parseYamlDocument } = await import("./yaml.ts");
  return parseYamlDocument(extension.startsWith(".json") ? blankComments(mended) : mended);
}

/** Text copied from a web page comes with no-break spaces in its layout, and sometimes with its code fence. */
function mendPaste(text: string): string {
  const unfenced = /^\s*```/.test(text) ? text.replace(/^```\w* *$/gm, "") : text;
  if (!unfenced.includes("\u00A0")) return unfenced;
  return unfenced.replace(
    /^[- \u00A0]*(?:\w[\w-]*(?::[ \u00A0]+|[ \u00A0]*=[ \u00A0]*))?/gm,
    (layout) => layout.replaceAll("\u00A0", " "),
  );
}

/** Editors allow comments and tabs in their JSON files. Spaces in their place keep every position. */
function blankComments(json: string): string {
  return json.replace(
    /"(?:[^"\\\n]+|\\.)*"?|\/\/.*|\/\*[^]*?(?:\*\/|$)|\t/g,
    (token) => token.startsWith('"') ? token : token.replace(/[^\n]/g, " "),
  );
}

/** The `cause` of what it throws has the system's error code. */
export async function readText(file: string): Promise<string> {
  const refusal = (message: string, cause?: unknown): Error =>
    new ConfigurationError([{ message, path: [], file }], { cause });
  const explain = (cause: { code?: string }): never => {
    if (cause.code === "ENOENT") throw refusal("There is no such file. Check the path.", cause);
    if (cause.code === "EISDIR") throw refusal("This is a folder. Name a file.", cause);
    throw refusal(`Cannot read this file: ${messageOf(cause)}.`, cause);
  };
  const entry = await stat(file).catch(explain);
  if (entry.isDirectory()) explain({ code: "EISDIR" });
  if (entry.size > MOST_BYTES) throw refusal(TOO_LARGE);
  return await readFile(file).then(decodeText).catch(explain);
}
