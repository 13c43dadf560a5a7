import { transformJSONSchema } from "@anthropic-ai/sdk/lib/transform-json-schema";
import type { JsonObject } from "../../core/util/json.ts";
import type { Fields } from "../wire/json.ts";

/** The API takes a subset of JSON Schema. A schema that has no form in it is left to the agent's check. */
export function formatFor(schema: JsonObject): Fields | undefined {
  try {
    return fitsSubset(schema) ? { type: "json_schema", schema: transformJSONSchema(schema) } : undefined;
  } catch {
    return undefined;
  }
}

/** The SDK keeps no definitions but `$defs`, and the API takes none that refers to itself. */
function fitsSubset(root: JsonObject): boolean {
  const verdicts = new Map<string, boolean>();

  function targetFits(ref: string): boolean {
    if (!verdicts.has(ref)) {
      // A reference that is met again on the way down finds this.
      verdicts.set(ref, false);
      const target = ref.startsWith("#/$defs/") && Object(root.$defs)[ref.slice("#/$defs/".length)];
      verdicts.set(ref, Boolean(target) && fits(target));
    }
    return verdicts.get(ref)!;
  }

  function fits(node: unknown): boolean {
    if (typeof node !== "object" || node === null) return true;
    const { $ref } = node as Fields;
    if (typeof $ref === "string" && !targetFits($ref)) return false;
    return !needsOpenObject(node as Fields) && Object.values(node).every(fits);
  }

  return fits(root);
}

/** The subset closes every object, which empties one with no fixed keys, and makes those of `allOf` clash. */
function needsOpenObject(
  { type, properties, additionalProperties, patternProperties, allOf }: Fields,
): boolean {
  if (Array.isArray(allOf) && allOf.length > 1) return true;
  if (![type].flat().includes("object")) return false;
  const describesOthers = [additionalProperties, patternProperties].some(hasKeys);
  return describesOthers || !hasKeys(properties);
}

function hasKeys(value: unknown): boolean {
  return Object.keys(value ?? {}).length > 0;
}
