import type { Json, JsonObject } from "../../../../mod.ts";
import { textOfJson } from "../format.ts";
import { parseJson } from "../json.ts";

/** The parts of JSON Schema that a form goes by. The server checks an answer against all of it. */
interface Schema {
  readonly type?: string | readonly string[];
  readonly title?: string;
  readonly description?: string;
  readonly default?: Json;
  readonly enum?: readonly Json[];
  readonly anyOf?: readonly Schema[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
  readonly items?: Schema;
  readonly format?: string;
  readonly minimum?: number;
  readonly maximum?: number;
}

/** One control of a form, or a group of them. What no other control fits is typed as `json`. */
export interface Field {
  readonly kind: "text" | "number" | "one" | "several" | "lines" | "group" | "json";
  /** Its name in the form's data. */
  readonly id: string;
  /** Its key in the object around it. */
  readonly key: string;
  readonly schema: Schema;
  readonly isRequired: boolean;
  /** What a blank stands for. Without it, a blank is left out. */
  readonly blank?: Json;
  readonly choices: readonly Json[];
  readonly fields: readonly Field[];
}

export function fieldOf(given: JsonObject | Schema, key: string, id = "", isNeeded = true): Field {
  const { schema, isNullable } = withoutNull(Object(given));
  const kind = kindOf(schema);
  const isList = kind === "several" || kind === "lines";
  const blank = !isNeeded ? undefined : isNullable ? null : isList ? [] : kind === "group" ? {} : undefined;
  const properties = Object.entries(kind === "group" ? schema.properties! : {});
  return {
    kind,
    id: `${id}.`,
    key,
    schema,
    blank,
    isRequired: isNeeded && blank === undefined,
    choices: schema.enum ?? schema.items?.enum ?? (schema.type === "boolean" ? [true, false] : []),
    fields: properties.map(([name, each], index) =>
      fieldOf(
        each,
        name,
        `${id}.${index}`,
        isNeeded && !isNullable && Boolean(schema.required?.includes(name)),
      )
    ),
  };
}

function kindOf({ type, enum: choices, properties, items }: Schema): Field["kind"] {
  if (choices || type === "boolean") return "one";
  if (type === "string") return "text";
  if (type === "number" || type === "integer") return "number";
  if (type === "array" && items?.enum) return "several";
  if (type === "array" && items?.type === "string") return "lines";
  return properties ? "group" : "json";
}

function withoutNull(schema: Schema): { schema: Schema; isNullable: boolean } {
  const options = schema.anyOf ?? [schema.type].flat().map((type) => ({ type }));
  const others = options.filter(({ type }) => type !== "null");
  const isNullable = others.length < options.length;
  return { schema: others.length === 1 ? { ...schema, ...others[0] } : schema, isNullable };
}

export function wordsOf(choice: Json): string {
  return typeof choice === "boolean" ? choice ? "Yes" : "No" : textOfJson(choice);
}

/** What a person has entered in a field. A choice is entered as its index. */
export function valueOf(field: Field, data: FormData): unknown {
  const { kind, id, key, choices, fields, blank } = field;
  if (kind === "group") {
    const given = fields.map((each) => [each.key, valueOf(each, data)]).filter(([, value]) =>
      value !== undefined
    );
    return given.length ? Object.fromEntries(given) : blank;
  }
  const entries = data.getAll(id) as string[];
  const [text = ""] = entries;
  if (!text.trim()) return blank;
  switch (kind) {
    case "text":
      return text;
    case "number":
      return Number(text);
    case "one":
      return choices[Number(text)];
    case "several":
      return entries.map((index) => choices[Number(index)]);
    case "lines":
      return text.split(/\r?\n/).filter((line) => line.trim());
    case "json":
      return parseJson(text, key);
  }
}
