import type { StandardResult, StandardSchema } from "../contracts/tool.ts";
import { isRecord, type JsonObject } from "../util/json.ts";
import type { Issue } from "./json_schema.ts";

/** A type that JSON lacks: how a model is told to write it, and how that is read. */
interface RichType {
  readonly schema: JsonObject;
  readonly advice: string;
  read(value: unknown): unknown;
}

/** The standard's issue, with what zod and valibot add. `errors` holds the issues of a union's branches. */
type LibraryIssue = NonNullable<StandardResult<unknown>["issues"]>[number] & {
  readonly expected?: unknown;
  readonly errors?: readonly (readonly LibraryIssue[])[];
};

const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d))?$/;
const RICH_TYPES = new Map<string, RichType>([
  ["date", {
    schema: { type: "string", format: "date-time" },
    advice: "Expected a date such as 2030-01-31 or 2030-01-31T09:00:00Z.",
    read: readDate,
  }],
  ["bigint", {
    schema: { type: "string", pattern: "^-?\\d+$" },
    advice: "Expected a whole number, as a string of digits.",
    read: (value) => typeof value !== "object" && /^-?\d+$/.test(`${value}`) ? BigInt(`${value}`) : undefined,
  }],
  ["set", {
    schema: { type: "array", items: {} },
    advice: "Expected a list.",
    read: (value) => Array.isArray(value) ? new Set(value) : undefined,
  }],
  ["map", {
    schema: { type: "object" },
    advice: "Expected an object.",
    read: (value) => isRecord(value) ? new Map(Object.entries(value)) : undefined,
  }],
]);

/** What makes each library describe a type that JSON Schema cannot say, where it would otherwise throw. */
const LENIENT_OPTIONS: Record<string, object> = {
  zod: {
    unrepresentable: "any",
    override: (part: { zodSchema: { _zod: { def: { type: string } } }; jsonSchema: object }): unknown =>
      Object.assign(part.jsonSchema, RICH_TYPES.get(part.zodSchema._zod.def.type)?.schema),
  },
  valibot: {
    errorMode: "ignore",
    overrideSchema: (part: { valibotSchema: { type: string } }): unknown =>
      structuredClone(RICH_TYPES.get(part.valibotSchema.type)?.schema),
  },
};

export function describeStandard(
  schema: StandardSchema,
  side: "input" | "output" = "input",
): Record<string, unknown> {
  const { jsonSchema, vendor = "" }: StandardSchema["~standard"] & { vendor?: string } = schema["~standard"];
  if (!jsonSchema) {
    throw new Error(
      vendor === "valibot"
        ? "wrap a valibot schema in toStandardJsonSchema() from @valibot/to-json-schema"
        : "its library lacks Standard JSON Schema, so give JSON Schema instead",
    );
  }
  const options = { target: "draft-2020-12", libraryOptions: LENIENT_OPTIONS[vendor] };
  try {
    // The plain way first, as recorded runs hold a hash of what it gives.
    return jsonSchema[side]!({ target: options.target });
  } catch {
    return jsonSchema[side]!(options);
  }
}

/** Where the schema wants a type that JSON lacks, such as a date, the JSON that is there is read as one. */
export async function validateStandard(
  schema: StandardSchema,
  value: unknown,
): Promise<{ value: unknown; issues?: undefined } | { issues: Issue[] }> {
  const result = await schema["~standard"].validate(value);
  if (!result.issues) return { value: result.value };
  const holder = structuredClone({ value });
  if (readRichTypes(holder, result.issues, ["value"])) return validateStandard(schema, holder.value);
  return {
    issues: result.issues.map((issue) => ({
      at: keysOf(issue).map(String).join("."),
      message: richTypeOf(issue)?.advice ?? issue.message,
    })),
  };
}

/** Changes `holder` in place, and says whether it did. */
function readRichTypes(holder: object, issues: readonly LibraryIssue[], base: PropertyKey[]): boolean {
  let changed = false;
  for (const issue of issues) {
    const path = [...base, ...keysOf(issue)];
    if (issue.errors?.some((branch) => readRichTypes(holder, branch, path))) changed = true;
    const key = path.pop()!;
    const owner = path.reduce((each, part) => each?.[part], Object(holder));
    const read = isJson(owner?.[key]) ? richTypeOf(issue)?.read(owner[key]) : undefined;
    if (read === undefined) continue;
    owner[key] = read;
    changed = true;
  }
  return changed;
}

/** What has been read once is no longer JSON, and so is never read again. */
function isJson(value: unknown): boolean {
  return [String, Number, Array, Object].includes(Object(value ?? false).constructor);
}

function keysOf({ path = [] }: LibraryIssue): PropertyKey[] {
  return path.map((part) => typeof part === "object" ? part.key : part);
}

function richTypeOf({ expected }: LibraryIssue): RichType | undefined {
  return RICH_TYPES.get(String(expected).toLowerCase());
}

/** `Date` alone would read February 30 as March 2, and a time with no zone as this machine's. */
function readDate(value: unknown): Date | undefined {
  const day = typeof value === "string" && ISO_DATE.exec(value)?.[1];
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return undefined;
  const date = new Date(value);
  return Number.isNaN(date.getTime()) ? undefined : date;
}
