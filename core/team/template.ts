import type { EvaluationError } from "@marcbachmann/cel-js";
import { messageOf } from "../data/errors.ts";
import { type Bindings, type Expression, parseExpression, STATE_NAMES } from "./expression.ts";
import type { Json } from "../util/json.ts";

/**
 * A parsed template. What it inserts is never evaluated again. A placeholder that reads a variable which was
 * never given becomes empty, and `onMissing` gets the variable's name.
 */
export type Template = (bindings: Bindings, onMissing?: (name: string) => void) => string;

/** Only braces that start with one of our names are ours, so JSON and other template languages stay as typed. */
const OPENING = new RegExp(`\\{\\{\\s*(?=(${STATE_NAMES.join("|")})(?![\\w-]))`, "g");
const STRING_OR_BRACE = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[{}]/g;
const MISSING = /^No such key: (.*)/;

/** It throws a one-line error where a placeholder is not valid CEL. */
export function parseTemplate(source: string): Template {
  const withoutLabels = parse(source, false);
  let withLabels: Template | undefined;
  return (bindings, onMissing) => {
    // Prompts use `{{ labels }}` for their own ends, so it is ours only in a run that has labels.
    const hasLabels = Object.keys(bindings.labels ?? {}).length > 0;
    if (!hasLabels) return withoutLabels({ ...bindings, labels: {} }, onMissing);
    withLabels ??= parse(source, true);
    return withLabels(bindings, onMissing);
  };
}

function parse(source: string, hasLabels: boolean): Template {
  const pieces: (string | Template)[] = [];
  let position = 0;
  for (const opening of source.matchAll(OPENING)) {
    const isLabel = opening[1] === "labels";
    if (opening.index < position || (isLabel && !hasLabels)) continue;
    const start = opening.index + opening[0].length;
    const end = closingAfter(source, start);
    if (end < 0) break;
    try {
      pieces.push(source.slice(position, opening.index), parsePlaceholder(source.slice(start, end).trim()));
      position = end + 2;
    } catch (error) {
      // One such as `{{ labels | join }}` belongs to another template language.
      if (!isLabel) throw error;
    }
  }
  pieces.push(source.slice(position));
  return (bindings, onMissing) =>
    pieces.map((piece) => typeof piece === "string" ? piece : piece(bindings, onMissing)).join("");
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

function parsePlaceholder(source: string): Template {
  const explain = (cause: unknown): Error => new Error(`{{ ${source} }}: ${messageOf(cause)}`, { cause });
  let expression: Expression;
  try {
    expression = parseExpression(source);
  } catch (cause) {
    throw explain(cause);
  }
  return (bindings, onMissing) => {
    try {
      return toText(expression(bindings));
    } catch (cause) {
      const key = MISSING.exec(messageOf(cause))?.[1];
      if (key === undefined) throw explain(cause);
      if (readsVariable((cause as Error).cause as EvaluationError)) onMissing?.(key);
      return "";
    }
  };
}

/** Whether what failed is `vars.name` or `vars["name"]`. A step that was skipped is missing too, but rightly. */
function readsVariable({ node }: EvaluationError): boolean {
  if (node?.op !== "." && node?.op !== "[]") return false;
  const [owner] = node.args;
  return owner.op === "id" && owner.args === "vars";
}

/** A value as a message or a prompt shows it: text as it is, null as nothing, anything else as JSON. */
export function toText(value: Json): string {
  return typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
}

export function missingVariable(owner: string, name: string): string {
  return `A template of "${owner}" uses "${name}", which was never given, so it is left empty.`;
}
