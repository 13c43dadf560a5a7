import { isRecord } from "./json.ts";

/** What is under these keys belongs to users, models or vendors, and keeps its spelling. */
const VERBATIM = new Set([
  "variables",
  "arguments",
  "metadata",
  "output",
  "value",
  "earlier",
  "payload",
  "labels",
  "schema",
  "inputSchema",
  "input_schema",
  "outputSchema",
  "output_schema",
  "parameters",
  "extraParams",
  "extra_params",
]);
/** The keys directly under these are users' names, and the values are ours. */
const BY_NAME = new Set(["steps", "bounds"]);

function converter(rename: (key: string) => string): (value: unknown) => unknown {
  const mapEntries = (record: object, map: (key: string, value: unknown) => [string, unknown]): unknown =>
    Object.fromEntries(Object.entries(record).map(([key, value]) => map(key, value)));

  return function convert(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(convert);
    if (!isRecord(value)) return value;
    return mapEntries(value, (key, member) => {
      if (VERBATIM.has(key)) return [rename(key), member];
      const named = BY_NAME.has(key) && isRecord(member);
      return [
        rename(key),
        named ? mapEntries(member, (name, each) => [name, convert(each)]) : convert(member),
      ];
    });
  };
}

export function snakeCase(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

export function camelCase(key: string): string {
  return key.replace(/_([a-z])/g, (_match, letter: string) => letter.toUpperCase());
}

/** Spells a result, event or record as JSON on the wire does: in snake_case, with users' own keys unchanged. */
export const toWire: (value: unknown) => unknown = converter(snakeCase);

export const fromWire: (value: unknown) => unknown = converter(camelCase);
