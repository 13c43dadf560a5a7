import type { Schema, StandardSchema } from "../contracts/tool.ts";
import { ConfigurationError, messageOf } from "../data/errors.ts";
import type { JsonObject } from "../util/json.ts";

/** A value that fits, or what is wrong with it in words that a model can act on. */
export type Validation = { readonly value: unknown; readonly problem?: undefined } | {
  readonly problem: string;
};

const MOST_ISSUES = 8;
const jsonSchemas = new WeakMap<Schema, JsonObject>();
const validators = new WeakMap<Schema, (value: unknown) => Validation>();

function isStandard(schema: Schema): schema is StandardSchema {
  return typeof (schema as StandardSchema)["~standard"]?.validate === "function";
}

export function toJsonSchema(schema: Schema): JsonObject {
  if (!isStandard(schema)) return schema;
  let converted = jsonSchemas.get(schema);
  if (converted) return converted;
  try {
    const { jsonSchema } = schema["~standard"];
    if (!jsonSchema) throw new Error("its library lacks Standard JSON Schema, so give JSON Schema instead");
    const { $schema: _dialect, ...rest } = jsonSchema.input({ target: "draft-2020-12" });
    converted = rest as JsonObject;
  } catch (cause) {
    throw new ConfigurationError(`Cannot describe a schema to a model: ${messageOf(cause)}`, { cause });
  }
  jsonSchemas.set(schema, converted);
  return converted;
}

export async function validate(schema: Schema, value: unknown): Promise<Validation> {
  if (!isStandard(schema)) return (validators.get(schema) ?? await compile(schema))(value);
  const result = await schema["~standard"].validate(value);
  if (!result.issues) return { value: result.value };
  return problemOf(result.issues.map(({ path = [], message }) => ({
    at: path.map((part) => String(typeof part === "object" ? part.key : part)).join("."),
    message,
  })));
}

async function compile(schema: JsonObject): Promise<(value: unknown) => Validation> {
  const { Validator } = await import("@cfworker/json-schema");
  const draft = /draft-0[67]/.test(String(schema.$schema)) ? "7" : "2020-12";
  // The validator marks the schema that it is given, which may be frozen.
  const validator = new Validator(structuredClone(schema), draft, false);
  const check = (value: unknown): Validation => {
    const { valid, errors } = validator.validate(value);
    if (valid) return { value };
    // These only say that something inside them failed, and that has an error of its own.
    const causes = errors.filter(({ keyword }) =>
      !["properties", "items", "$ref", "false"].includes(keyword)
    );
    return problemOf((causes.length ? causes : errors).map(({ instanceLocation, error }) => ({
      at: instanceLocation.slice(2).replaceAll("/", "."),
      message: error,
    })));
  };
  validators.set(schema, check);
  return check;
}

function problemOf(issues: { at: string; message: string }[]): Validation {
  const lines = issues.slice(0, MOST_ISSUES).map(({ at, message }) => at ? `${at}: ${message}` : message);
  return { problem: lines.join(" ") };
}
