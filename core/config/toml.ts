import { parse, TomlError } from "smol-toml";
import { type Document, ParseError, type Path } from "./document.ts";

const PART = String.raw`(?:[\w-]+|"[^"\n]*"|'[^'\n]*')`;
const KEY = String.raw`${PART}(?:[ \t]*\.[ \t]*${PART})*`;
/** A header or a key at the start of a line, or else a comment or a string, inside which neither counts. */
const LANDMARK = new RegExp(
  String.raw`^(?<indent>[ \t]*)(?:(?<open>\[\[?)[ \t]*(?<table>${KEY})[ \t]*\]|(?<key>${KEY})[ \t]*=)` +
    String.raw`|#.*|"""(?:\\[^]|[^\\])*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'[^'\n]*'`,
  "gm",
);

export function parseTomlDocument(text: string): Document {
  let offsets: Map<string, number> | undefined;
  const offsetOf = (path: Path): number => {
    offsets ??= findKeys(text);
    return offsets.get(path.join("\0")) ?? (path.length ? offsetOf(path.slice(0, -1)) : 0);
  };
  try {
    return { data: parse(text), offsetOf };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const lineStart = text.split("\n", error.line - 1).reduce((sum, line) => sum + line.length + 1, 0);
    // The lines after the first quote the file, which may hold a credential.
    throw new ParseError({
      message: `${error.message.split("\n")[0]}.`,
      offset: lineStart + error.column - 1,
    });
  }
}

/** The parser keeps no positions, so this finds the headers and keys again in text that is known to be valid. */
function findKeys(text: string): Map<string, number> {
  const offsets = new Map<string, number>();
  const lastIndexes = new Map<string, number>();
  let table: Path = [];
  for (const { groups, index } of text.matchAll(LANDMARK)) {
    const { indent, open, table: header, key } = groups!;
    const parts = (header ?? key)?.match(new RegExp(PART, "g"));
    if (!parts) continue;
    const path = header ? [] : [...table];
    const note = (part: string | number): string => {
      path.push(part);
      const id = path.join("\0");
      if (!offsets.has(id)) offsets.set(id, index + indent.length);
      return id;
    };
    for (const [position, part] of parts.entries()) {
      const id = note(part.replace(/^["']|["']$/g, ""));
      if (open === "[[" && position === parts.length - 1) {
        lastIndexes.set(id, (lastIndexes.get(id) ?? -1) + 1);
      }
      if (lastIndexes.has(id)) note(lastIndexes.get(id)!);
    }
    if (header) table = path;
  }
  return offsets;
}
