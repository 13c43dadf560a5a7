import type { Json, JsonObject } from "../../core/util/json.ts";

/** The keywords that are read. */
interface Schema {
  $ref?: string;
  const?: Json;
  enum?: Json[];
  default?: Json;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  type?: string | string[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  prefixItems?: Schema[];
  minItems?: number;
  minLength?: number;
  maxLength?: number;
  format?: string;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
}

/** A schema may refer to itself. */
const DEEPEST = 8;
const FORMATS: Record<string, string> = {
  "date": "1970-01-01",
  "date-time": "1970-01-01T00:00:00Z",
  "email": "nobody@example.com",
  "uri": "https://example.com/",
  "uuid": "00000000-0000-0000-0000-000000000000",
};

/** A value in a schema's shape: its strings hold the answer, and its numbers the first that a tool found. */
export function exampleOf(root: JsonObject, answer: string, findings: string): Json {
  const found = Number(/-?\d+(\.\d+)?/.exec(findings)?.[0] ?? 0);

  function fill(schema: Schema, depth: number): Json {
    const inner = (member: Schema = {}): Json => fill(member, depth + 1);
    if (depth > DEEPEST) return null;
    if (schema.$ref) {
      return inner(schema.$ref.split("/").slice(1).reduce((node, key) => Object(node)[key], root));
    }
    if (schema.const !== undefined) return schema.const;
    if (schema.enum) return schema.enum.find((choice) => answer.includes(String(choice))) ?? schema.enum[0];
    if (schema.default !== undefined) return schema.default;
    const members = schema.anyOf ?? schema.oneOf ?? schema.allOf;
    if (members && !schema.properties) return inner(depth > DEEPEST / 2 ? members.at(-1) : members[0]);

    const type = [schema.type ?? (schema.properties ? "object" : "string")].flat()[0];
    switch (type) {
      case "object": {
        const names = schema.required ?? (depth ? [] : Object.keys(schema.properties ?? {}));
        return Object.fromEntries(names.map((name) => [name, inner(schema.properties?.[name])]));
      }
      case "array":
        return schema.prefixItems?.map(inner) ??
          Array.from({ length: schema.minItems ?? 0 }, () => inner(schema.items));
      case "integer":
      case "number":
        return within(schema, found, type === "integer");
      case "boolean":
        return false;
      case "null":
        return null;
      default:
        return FORMATS[schema.format ?? ""] ??
          answer.slice(0, schema.maxLength).padEnd(schema.minLength ?? 0, ".");
    }
  }
  return fill(root, 0);
}

function within(schema: Schema, wanted: number, whole: boolean): number {
  const {
    minimum = -Infinity,
    maximum = Infinity,
    exclusiveMinimum = -Infinity,
    exclusiveMaximum = Infinity,
  } = schema;
  const step = whole ? 1 : 0.001;
  const least = Math.max(minimum, exclusiveMinimum + step);
  const most = Math.min(maximum, exclusiveMaximum - step);
  if (!whole) return Math.min(Math.max(wanted, least), most);
  return Math.min(Math.max(Math.round(wanted), Math.ceil(least)), Math.floor(most));
}
