// A verdict is an answer made only of booleans and enums. An outsider may sway it, but can put no words in it.

import type { Marks } from "../data/marks.ts";
import type { RunResult } from "../data/result.ts";
import { isRecord, type Json } from "../util/json.ts";
import type { Definition } from "./definition.ts";
import { toJsonSchema } from "./schema.ts";

/** Whether a definition's schema allows nothing but a verdict. */
export function givesVerdict(definition: Definition): boolean {
  return wordsOf(definition) !== undefined;
}

type Ending = Pick<RunResult, "error" | "stopReason" | "output" | "marks">;

/** The marks of a step's answer alone, without its conversation and its variables. */
export function marksOfAnswer(definition: Definition, end: Ending): Marks | undefined {
  return isVerdict(definition, end) ? { private: end.marks?.private } : end.marks;
}

/** Whether a step has ended in one. The value is looked at too, as some schemas let unknown keys through. */
export function isVerdict(definition: Definition, { error, stopReason, output }: Ending): boolean {
  const words = !error && stopReason === "end_turn" && output !== null && wordsOf(definition);
  return words ? hasOnly(words, output) : false;
}

/** The keys and the enums' values that a definition's output can hold, where it can hold no other text or number. */
function wordsOf(definition: Definition): Json[] | undefined {
  const schema = definition.type === "function"
    ? definition.declared?.output
    : definition.type === "machine"
    ? undefined
    : definition.outputSchema;
  if (!schema) return undefined;
  try {
    const described = toJsonSchema(schema);
    // A library's object drops the keys that it does not know, and its JSON Schema need not say so.
    return wordsIn(described, described !== schema);
  } catch {
    return undefined;
  }
}

function wordsIn(schema: unknown, dropsUnknown: boolean): Json[] | undefined {
  if (!isRecord(schema)) return undefined;
  const { type, anyOf = schema.oneOf, items, properties = {}, additionalProperties = !dropsUnknown } = schema;
  const inAll = (schemas: unknown[]): Json[] | undefined => {
    const each = schemas.map((inner) => wordsIn(inner, dropsUnknown));
    return each.includes(undefined) ? undefined : each.flatMap((words) => words!);
  };
  if (Array.isArray(schema.enum)) return schema.enum;
  if ("const" in schema) return [schema.const as Json];
  if (Array.isArray(anyOf)) return inAll(anyOf);
  if (Array.isArray(type)) return inAll(type.map((each) => ({ ...schema, type: each })));
  if (type === "boolean" || type === "null") return [];
  if (type === "array") return inAll([items, ...Object.values(Object(schema.prefixItems))]);
  if (type !== "object" || additionalProperties !== false || schema.patternProperties) return undefined;
  return inAll(Object.values(Object(properties)))?.concat(Object.keys(Object(properties)));
}

function hasOnly(words: readonly Json[], value: Json): boolean {
  if (value === null || typeof value === "boolean") return true;
  if (typeof value !== "object") return words.includes(value);
  const parts = Array.isArray(value) ? value : Object.entries(value).flat();
  return parts.every((part) => hasOnly(words, part));
}
