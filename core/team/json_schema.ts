import type { Schema as Subschema, ValidationResult } from "@cfworker/json-schema";
import type { JsonObject } from "../util/json.ts";

/** What is wrong at one place in a value, such as `items.0.price`. */
export interface Issue {
  readonly at: string;
  readonly message: string;
}

type Validator = (value: unknown) => ValidationResult;

/** These only say that something inside them failed, and that has an error of its own. */
const WRAPPERS = ["properties", "items", "$ref", "false"];
/** What means the same with and without the `u` flag, or else a character that only the flag refuses there. */
const PATTERN_TOKEN =
  /(\\[pPu]\{[^}]*\}|\{\d+,?\d*\}|\\[A-Za-z\d])|\\([^])|([{}]|(?<=\\[wds])-|-(?=\\[wds]))/giu;
/** Compiling takes ten times as long as validating. The text shows whether the schema has changed since. */
const validators = new WeakMap<JsonObject, { readonly text: string; readonly validator: Validator }>();
const formatsIgnored = new WeakSet<JsonObject>();

/** Returns a copy in which `format` is a note and no rule, for a server that judges its own formats. */
export function ignoringFormats(schema: JsonObject): JsonObject {
  const copy = { ...schema };
  formatsIgnored.add(copy);
  return copy;
}

export async function jsonSchemaIssues(schema: JsonObject, value: unknown): Promise<Issue[]> {
  const text = JSON.stringify(schema);
  let known = validators.get(schema);
  if (known?.text !== text) validators.set(schema, known = { text, validator: await compile(schema) });
  const { errors } = known.validator(value);
  if (!errors.length) return [];
  const causes = errors.filter(({ keyword }) => !WRAPPERS.includes(keyword));
  return (causes.length ? causes : errors).map(({ instanceLocation, error }) => ({
    at: instanceLocation.slice(2).replaceAll("/", "."),
    // "Instance" is the validator's word for the value.
    message: error.replace(/^Instance does/, "It does").replace(/^Instance type/, "The type"),
  }));
}

async function compile(schema: JsonObject): Promise<Validator> {
  const { dereference, validate } = await import("@cfworker/json-schema");
  const draft = /draft-0[67]/.test(String(schema.$schema)) ? "7" : "2020-12";
  // The validator marks the schema that it is given, which may be frozen.
  const copy: Subschema = structuredClone(schema);
  const subschemas = dereference(copy);
  for (const subschema of Object.values(subschemas)) {
    if (typeof subschema === "boolean") continue;
    if (formatsIgnored.has(schema)) delete subschema.format;
    mendPatterns(subschema);
  }
  return (value) => validate(value, copy, draft, subschemas, false);
}

/** A pattern that JavaScript cannot read at all, such as Python's `(?P<name>…)`, lets everything pass. */
function mendPatterns(schema: Subschema): void {
  if (typeof schema.pattern === "string") schema.pattern = forUnicodeFlag(schema.pattern);
  if (!schema.patternProperties) return;
  schema.patternProperties = Object.fromEntries(
    Object.entries(schema.patternProperties).map(([pattern, member]) => {
      const mended = forUnicodeFlag(pattern);
      return mended === undefined ? ["", true] : [mended, member];
    }),
  );
}

/** The validator compiles with the `u` flag, which refuses `\-`, `[\w-.]` and a lone brace. */
function forUnicodeFlag(pattern: string): string | undefined {
  if (compiles(pattern)) return pattern;
  const mended = pattern.replace(
    PATTERN_TOKEN,
    (_token, same, escaped, bare) => same ?? `\\u{${(escaped ?? bare).codePointAt(0).toString(16)}}`,
  );
  return compiles(mended) ? mended : undefined;
}

function compiles(pattern: string): boolean {
  try {
    new RegExp(pattern, "u");
    return true;
  } catch {
    return false;
  }
}
