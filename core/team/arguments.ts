import type { Schema } from "../contracts/tool.ts";
import { hasLongDigits, isRecord, type JsonObject, parseKeepingDigits } from "../util/json.ts";
import type { Issue } from "./json_schema.ts";
import { problemOf, toJsonSchema, validate, type Validation } from "./schema.ts";

const MOST_LEVELS = 256;
const LONG_DIGITS = /^-?\d{16,}$/;
const TOO_LONG = "This number has too many digits to be passed on exactly, and the tool does not take it " +
  `as text. The largest is ${Number.MAX_SAFE_INTEGER}.`;

export const TOO_DEEP = `They nest deeper than ${MOST_LEVELS} levels, which is the most that arguments may.`;

/**
 * Checks a tool's arguments. Those that fit pass as they are. In the others it mends two habits of models:
 * null for an optional argument, and a list or an object written as JSON in a string.
 */
export async function checkArguments(schema: Schema, args: unknown): Promise<Validation> {
  if (nestsTooDeep(args)) return { problem: TOO_DEEP };
  const checked = await validate(schema, args);
  // A schema that coerces text to a number takes long digits, and rounds them.
  if (checked.problem === undefined && !hasLongDigits(JSON.stringify(args))) return checked;
  const root = toJsonSchema(schema);
  const mender = new Mender(root);
  const mended = mender.mend(args, [root], []);
  if (mender.issues.length) return problemOf(mender.issues);
  return checked.problem !== undefined && mender.changed ? await validate(schema, mended) : checked;
}

/** It looks no further down than the limit, so it is safe on a value of any depth. */
export function nestsTooDeep(value: unknown, level = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return level >= MOST_LEVELS || Object.values(value).some((member) => nestsTooDeep(member, level + 1));
}

/** Walks a value beside its schema. What any branch of a union takes is left as it is. */
class Mender {
  readonly issues: Issue[] = [];
  changed = false;
  readonly #root: JsonObject;

  constructor(root: JsonObject) {
    this.#root = root;
  }

  mend(value: unknown, schemas: readonly unknown[], path: readonly (string | number)[]): unknown {
    const branches = this.#branches(schemas);
    if (typeof value === "string") return this.#mendText(value, branches, path);
    if (Array.isArray(value)) {
      return value.map((item, index) =>
        this.mend(item, branches.map((branch) => itemSchema(branch, index)), [...path, index])
      );
    }
    if (!isRecord(value)) return value;
    const candidates = branches.filter((branch) => !hasOtherTag(branch, value));
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, member]) => {
        const memberSchemas = candidates.map((branch) => memberSchema(branch, key));
        if (
          member === null && !isRequired(candidates, key) && refuses(this.#branches(memberSchemas), "null")
        ) {
          this.changed = true;
          return [];
        }
        return [[key, this.mend(member, memberSchemas, [...path, key])]];
      }),
    );
  }

  #mendText(text: string, branches: JsonObject[], path: readonly (string | number)[]): unknown {
    if (!refuses(branches, "string")) return text;
    const types = branches.flatMap(typesOf);
    const wantsNumber = types.includes("integer") || types.includes("number");
    if (wantsNumber && LONG_DIGITS.test(text) && !Number.isSafeInteger(Number(text))) {
      this.issues.push({ at: path.join("."), message: TOO_LONG });
    }
    const parsed = parseCollection(text);
    if (!parsed || !types.includes(typeOf(parsed))) return text;
    if (nestsTooDeep(parsed, path.length)) {
      this.issues.push({ at: path.join("."), message: TOO_DEEP });
      return text;
    }
    this.changed = true;
    return this.mend(parsed, branches, path);
  }

  /** The schemas, with all that they refer to or combine. */
  #branches(schemas: readonly unknown[]): JsonObject[] {
    const found = new Set(schemas.map((schema) => schema === true ? {} : schema).filter(isRecord));
    for (const schema of found) {
      for (const part of [this.#resolve(schema.$ref), ...partsOf(schema)]) {
        if (isRecord(part)) found.add(part);
      }
    }
    return [...found] as JsonObject[];
  }

  #resolve(ref: unknown): unknown {
    if (typeof ref !== "string" || !/^#(?:\/|$)/.test(ref)) return undefined;
    const keys = ref.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    return keys.reduce((schema, key) => schema?.[key], Object(this.#root));
  }
}

function partsOf({ anyOf, oneOf, allOf }: Record<string, unknown>): unknown[] {
  return [anyOf, oneOf, allOf].filter(Array.isArray).flat();
}

/** Whether the schemas name types, and `type` is not among them. */
function refuses(branches: JsonObject[], type: string): boolean {
  const types = branches.flatMap(typesOf);
  return types.length > 0 && !types.includes(type) && !types.includes("any");
}

function typesOf(schema: JsonObject): unknown[] {
  const values = "const" in schema ? [schema.const] : schema.enum;
  if (Array.isArray(values)) return values.map(typeOf);
  if (schema.type) return [schema.type].flat();
  return schema.$ref || partsOf(schema).length ? [] : ["any"];
}

function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function itemSchema({ prefixItems, items }: JsonObject, index: number): unknown {
  if (Array.isArray(items)) return items[index];
  return (Array.isArray(prefixItems) ? prefixItems[index] : undefined) ?? items;
}

function memberSchema({ properties, additionalProperties }: JsonObject, key: string): unknown {
  return isRecord(properties) && Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
}

function isRequired(branches: JsonObject[], key: string): boolean {
  const declaring = branches.filter((branch) => memberSchema(branch, key));
  return declaring.every(({ required }) => Array.isArray(required) && required.includes(key));
}

/** Whether this branch of a union is for another kind of object, as a member such as `type: "card"` says. */
function hasOtherTag(branch: JsonObject, value: Record<string, unknown>): boolean {
  return Object.entries(value).some(([key, member]) => {
    const tag = Object(memberSchema(branch, key)).const;
    return typeof tag === "string" && typeof member === "string" && tag !== member;
  });
}

function parseCollection(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? parseKeepingDigits(text) : undefined;
  } catch {
    return undefined;
  }
}
