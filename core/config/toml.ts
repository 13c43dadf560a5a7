import { parse, TomlError } from "smol-toml";
import { type AST, getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import { type Document, ParseError, type Path } from "./document.ts";

/** A syntax tree takes up to 900 bytes for each character, so mistakes in a longer text get no line. */
const LONGEST_WITH_LINES = 200_000;

/** One parser gives exact values quickly. The other knows positions, and runs only where there is a mistake. */
export function parseTomlDocument(text: string): Document {
  let offsets: Map<string, number> | undefined;
  const offsetOf = (path: Path): number | undefined => {
    if (text.length > LONGEST_WITH_LINES) return undefined;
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

function findKeys(text: string): Map<string, number> {
  const offsets = new Map<string, number>();
  function visit(node: AST.TOMLTable | AST.TOMLKeyValue | AST.TOMLContentNode, path: Path): void {
    if (node.type === "TOMLTable") path = node.resolvedKey;
    if (node.type === "TOMLKeyValue") path = [...path, ...getStaticTOMLValue(node.key)];
    for (let length = 1; length <= path.length; length++) {
      const id = path.slice(0, length).join("\0");
      if (!offsets.has(id)) offsets.set(id, node.range[0]);
    }
    if (node.type === "TOMLKeyValue") visit(node.value, path);
    else if (node.type === "TOMLArray") node.elements.forEach((item, index) => visit(item, [...path, index]));
    else if (node.type !== "TOMLValue") node.body.forEach((member) => visit(member, path));
  }
  try {
    for (const node of parseTOML(text, { tomlVersion: "1.1" }).body[0].body) visit(node, []);
  } catch {
    // It is the stricter of the two, as about February 30, and a file must not fail for want of positions.
  }
  return offsets;
}
