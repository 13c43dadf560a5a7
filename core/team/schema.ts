import type { Schema, StandardSchema } from "../contracts/tool.ts";
import { ConfigurationError, messageOf } from "../data/errors.ts";
import { cached } from "../util/cached.ts";
import type { JsonObject } from "../util/json.ts";
import { type Issue, jsonSchemaIssues } from "./json_schema.ts";
import { describeStandard, validateStandard } from "./standard_schema.ts";

/** A value that fits, or what is wrong with it in words that a model can act on. */
export type Validation = { readonly value: unknown; readonly problem?: undefined } | {
  readonly problem: string;
};

/** What the AI SDK's `jsonSchema()` and `zodSchema()` make. */
interface AiSdkSchema {
  readonly jsonSchema: JsonObject;
  readonly validate?: (value: unknown) => PromiseLike<{ success: boolean; value?: unknown; error?: unknown }>;
}

const MOST_ISSUES = 8;
const AI_SDK_SCHEMA = Symbol.for("vercel.ai.schema");
/** A library's schema never changes, and is slow to describe. Each caller gets a copy, which it is free to change. */
const describedAsText = cached((schema: StandardSchema) => JSON.stringify(describeStandard(schema)));
const parsedAsText = cached((schema: StandardSchema) => JSON.stringify(describeStandard(schema, "output")));

function isStandard(schema: object): schema is StandardSchema {
  return typeof (schema as StandardSchema)["~standard"]?.validate === "function";
}

function isAiSdk(schema: unknown): schema is AiSdkSchema {
  return AI_SDK_SCHEMA in Object(schema);
}

export function toJsonSchema(schema: Schema): JsonObject {
  if (!isStandard(schema) && !isAiSdk(schema)) return schema;
  try {
    const { $schema: _dialect, ...rest } = isStandard(schema)
      ? JSON.parse(describedAsText(schema))
      : describeAiSdk(schema);
    return rest;
  } catch (cause) {
    throw new ConfigurationError(`Cannot describe a schema to a model: ${messageOf(cause)}`, { cause });
  }
}

/** JSON Schema of what a schema gives once it has parsed a value, where its library can say. */
export function toParsedJsonSchema(schema: Schema): JsonObject | undefined {
  try {
    if (!isStandard(schema)) return toJsonSchema(schema);
    const { $schema: _dialect, ...rest } = JSON.parse(parsedAsText(schema));
    return rest;
  } catch {
    return undefined;
  }
}

function describeAiSdk({ jsonSchema }: AiSdkSchema): JsonObject {
  if (typeof jsonSchema.then === "function") throw new Error("it is a promise, so await it first");
  return jsonSchema;
}

export async function validate(schema: Schema, value: unknown): Promise<Validation> {
  if (isStandard(schema)) {
    const result = await validateStandard(schema, value);
    return result.issues ? problemOf(result.issues) : result;
  }
  if (isAiSdk(schema) && schema.validate) {
    const result = await schema.validate(value);
    return result.success ? { value: result.value } : { problem: messageOf(result.error) };
  }
  const issues = await jsonSchemaIssues(isAiSdk(schema) ? schema.jsonSchema : schema, value);
  return issues.length ? problemOf(issues) : { value };
}

export function problemOf(issues: readonly Issue[]): Validation {
  const lines = issues.slice(0, MOST_ISSUES).map(({ at, message }) => at ? `${at}: ${message}` : message);
  return { problem: lines.join(" ") };
}
