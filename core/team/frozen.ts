import { isPlainObject } from "../util/json.ts";

/** What these keys hold is read each time that it is used, or is XState's, so it stays free to change. */
const LEFT_FREE = ["inputSchema", "outputSchema", "input", "output", "schema", "logic"];

/**
 * Freezes a definition with its lists, settings and steps. It is checked and compiled once, so a change in place
 * would otherwise be ignored, or get past the checks.
 */
export function frozen<Value>(value: Value): Value {
  if (!(Array.isArray(value) || isPlainObject(value)) || Object.isFrozen(value)) return value;
  // A runnable's definition is frozen already, and a schema is its library's.
  if ("definition" in value || "~standard" in value) return value;
  for (const [key, member] of Object.entries(Object.freeze(value))) {
    if (key === "tools" || key === "uses") Object.freeze(member);
    else if (!LEFT_FREE.includes(key)) frozen(member);
  }
  return value;
}
