import type { JsonObject } from "../mod.ts";

/** A JSON Schema, to be put inside another document at `pointer`. Its references to its own parts move with it. */
export function embedded({ $schema: _, ...schema }: JsonObject, pointer: string): JsonObject {
  return JSON.parse(
    JSON.stringify(schema),
    (key, value) =>
      key === "$ref" && typeof value === "string" ? value.replace(/^#(?=\/|$)/, () => pointer) : value,
  );
}

/** Whether the schema of an object names a property that it must have. */
export function hasRequired({ required }: JsonObject): boolean {
  return Array.isArray(required) && required.length > 0;
}
