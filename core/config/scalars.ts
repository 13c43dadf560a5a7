import { z } from "zod";
import { isRecord } from "../util/json.ts";
import { suggest } from "../util/suggest.ts";
import { describeRange } from "./ranges.ts";
import { traits } from "./schema/values.ts";

const NUMBER = /^[+-]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;
const TRUE = /^(?:true|yes|on)$/i;
const FALSE = /^(?:false|no|off)$/i;

/** Reads a scalar as the type that its key takes: `"3"` as a number, `yes` as true, `8080` as text. */
export function coerce(schema: z.ZodType, value: unknown, spelling: () => string | undefined): unknown {
  if (typeof value !== "string") {
    const isScalar = typeof value === "number" || typeof value === "boolean";
    return isScalar && schema instanceof z.ZodString ? spelling() ?? String(value) : value;
  }
  const word = value.trim();
  if (schema instanceof z.ZodNumber) return NUMBER.test(word) ? Number(word.replaceAll("_", "")) : value;
  if (schema instanceof z.ZodBoolean) return TRUE.test(word) ? true : FALSE.test(word) ? false : value;
  return choicesOf(schema)?.find((choice) => sameWord(choice, word)) ?? value;
}

export function sameWord(a: string, b: unknown): boolean {
  const plain = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, "");
  return typeof b === "string" && plain(a) === plain(b);
}

function choicesOf(schema: z.ZodType): string[] | undefined {
  if (schema instanceof z.ZodLiteral) return [String(schema.value)];
  return schema instanceof z.ZodEnum ? schema.options.map(String) : undefined;
}

/** Says what `schema` takes, and what was written instead. */
export function mismatch(schema: z.ZodType, written: unknown): string {
  const hint = typeof written === "string" ? suggest(written, choicesOf(schema) ?? []) : "";
  const mend = typeof written === "function" ? " A config holds only data: put code in a plugin." : hint;
  return `Expected ${expectation(schema)}, but found ${describe(written)}.${mend}`;
}

function expectation(schema: z.ZodType): string {
  const range = traits.get(schema)?.range;
  if (range) return describeRange(range);
  if (schema instanceof z.ZodUnion) {
    return [...new Set((schema.options as z.ZodType[]).map(expectation))].join(" or ");
  }
  if (schema instanceof z.ZodString) return "text";
  if (schema instanceof z.ZodBoolean) return "true or false";
  if (schema instanceof z.ZodArray) return "a list";
  const choices = choicesOf(schema)?.map((choice) => `"${choice}"`);
  return choices ? new Intl.ListFormat("en", { type: "disjunction" }).format(choices) : "a map of keys";
}

/** Long text is not quoted, since it may be a credential in the wrong place. */
function describe(value: unknown): string {
  if (typeof value === "string") return value.length > 20 ? "text" : JSON.stringify(value);
  if (typeof value === "function") return "a function";
  if (value === null || value === undefined) return "nothing";
  return Array.isArray(value) ? "a list" : isRecord(value) ? "a map" : String(value);
}
