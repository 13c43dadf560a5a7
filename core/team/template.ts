import { messageOf } from "../data/errors.ts";
import { type Bindings, type Expression, parseExpression, STATE_NAMES } from "./expression.ts";
import type { Json } from "../util/json.ts";

/** A parsed template. What it inserts is never evaluated again. */
export type Template = (bindings: Bindings) => string;

/** Only braces that start with one of our names are ours, so JSON and other template languages stay as typed. */
const OPENING = new RegExp(`\\{\\{\\s*(?=(?:${STATE_NAMES.join("|")})(?![\\w-]))`, "g");
const STRING_OR_BRACE = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[{}]/g;
const MISSING = /^No such key/;

/** It throws a one-line error where a placeholder is not valid CEL. */
export function parseTemplate(source: string): Template {
  const pieces: (string | Expression)[] = [];
  let position = 0;
  for (const opening of source.matchAll(OPENING)) {
    if (opening.index < position) continue;
    const start = opening.index + opening[0].length;
    const end = closingAfter(source, start);
    if (end < 0) break;
    pieces.push(source.slice(position, opening.index), parsePlaceholder(source.slice(start, end).trim()));
    position = end + 2;
  }
  pieces.push(source.slice(position));
  return (bindings) =>
    pieces.map((piece) => typeof piece === "string" ? piece : toText(piece(bindings))).join("");
}

/** Braces inside a string, or those of a map, do not close the placeholder. */
function closingAfter(source: string, start: number): number {
  let depth = 0;
  for (const { 0: token, index } of source.slice(start).matchAll(STRING_OR_BRACE)) {
    if (token === "{") depth++;
    else if (token === "}" && depth) depth--;
    else if (token === "}" && source[start + index + 1] === "}") return start + index;
  }
  return source.indexOf("}}", start);
}

function parsePlaceholder(source: string): Expression {
  const explain = (cause: unknown): Error => new Error(`{{ ${source} }}: ${messageOf(cause)}`, { cause });
  let expression: Expression;
  try {
    expression = parseExpression(source);
  } catch (cause) {
    throw explain(cause);
  }
  return (bindings) => {
    try {
      return expression(bindings);
    } catch (cause) {
      if (MISSING.test(messageOf(cause))) return null;
      throw explain(cause);
    }
  };
}

/** A value as a message or a prompt shows it: text as it is, null as nothing, anything else as JSON. */
export function toText(value: Json): string {
  return typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
}
