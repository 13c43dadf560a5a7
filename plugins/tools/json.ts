import { messageOf } from "../../core/data/errors.ts";

const LONGEST_JSON = 1_000_000;
const MOST_SPACES = 5_000_000;
const DEEPEST_NESTING = 64;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g;

/** Changes only the space between tokens, so that numbers keep their digits and keys their order. */
export function formatJson(json: string, indent = 2): string {
  if (json.length > LONGEST_JSON) {
    throw new Error(`The JSON is over ${LONGEST_JSON} characters. Split it up.`);
  }
  try {
    JSON.parse(json.trim());
  } catch (cause) {
    throw new Error(`This is not valid JSON: ${messageOf(cause)}`, { cause });
  }
  let spaces = 0;
  const newLine = (depth: number): string => {
    if (depth > DEEPEST_NESTING) {
      throw new Error(`The JSON is nested over ${DEEPEST_NESTING} levels deep.`);
    }
    spaces += indent * depth;
    if (spaces > MOST_SPACES) {
      throw new Error("The indented JSON would be too large. Use a smaller indent.");
    }
    return indent ? "\n" + " ".repeat(indent * depth) : "";
  };
  let depth = 0;
  return json.replace(TOKEN, (token) => {
    if (token === "{" || token === "[") return token + newLine(++depth);
    if (token === "}" || token === "]") return newLine(--depth) + token;
    if (token === ",") return token + newLine(depth);
    if (token === ":") return indent ? ": " : ":";
    return token.startsWith('"') ? token : token.replace(/\s+/, "");
  });
}
