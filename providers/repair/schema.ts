import { digest } from "../../core/util/digest.ts";
import { isRecord, type Json, type JsonObject } from "../../core/util/json.ts";
import type { Fields } from "../wire/json.ts";

const LEGAL_PROPERTY = /^[\w.-]{1,64}$/;
const ONE_SCHEMA = ["items", "additionalProperties"];
const LISTS = ["anyOf", "oneOf", "allOf", "prefixItems"];
const MAPS = ["$defs", "definitions"];
/** The keywords that every host takes. */
const PLAIN = new Set([
  "type",
  "description",
  "enum",
  "properties",
  "required",
  "$ref",
  "anyOf",
  "allOf",
  ...ONE_SCHEMA,
  ...MAPS,
]);

/** A tool's schema as one host takes it. Arguments are still validated against the real one. */
export interface Rewritten {
  readonly schema: JsonObject;
  /** The properties' real names, by the names that were sent. */
  readonly realNames: ReadonlyMap<string, string>;
}

/** Mends common mistakes, and renames the properties that some hosts refuse. A `plain` one also loses its constraints. */
export function rewriteSchema(root: JsonObject, plain: boolean): Rewritten {
  const realNames = new Map<string, string>();

  function rename(name: string): string {
    if (LEGAL_PROPERTY.test(name)) return name;
    // The digest keeps it apart from every other key in the arguments.
    const sent = `${name.replace(/[^\w.-]/g, "").slice(0, 48)}_${digest(name)}`;
    realNames.set(sent, name);
    return sent;
  }

  function rewriteProperties(properties: Fields, listed: unknown): Fields {
    const required = [listed, properties.required].filter(Array.isArray).flat();
    const rewritten = Object.entries(properties).flatMap(([name, property]) => {
      if (name === "required" && Array.isArray(property)) return [];
      if (Object(property).required === true) required.push(name);
      return [[rename(name), {
        ...!LEGAL_PROPERTY.test(name) && { description: name },
        ...rewrite(property),
      }]];
    });
    const names = [...new Set(required)].filter((name) => Object.hasOwn(properties, name)).map(rename);
    return {
      properties: Object.fromEntries(rewritten),
      ...(names.length || Array.isArray(listed)) && { required: names },
    };
  }

  function rewrite(written: unknown): Fields {
    if (!isRecord(written)) return {};
    const node = { ...written };
    if (!Array.isArray(node.required)) delete node.required;
    if (Array.isArray(node.items)) node.items = { anyOf: node.items };
    if ([node.type].flat().includes("array")) node.items ??= {};
    if (isRecord(node.properties)) Object.assign(node, rewriteProperties(node.properties, node.required));
    for (const [key, value] of Object.entries(node)) {
      if (ONE_SCHEMA.includes(key) && isRecord(value)) node[key] = rewrite(value);
      if (LISTS.includes(key) && Array.isArray(value)) node[key] = value.map(rewrite);
      if (MAPS.includes(key) && isRecord(value)) {
        node[key] = Object.fromEntries(Object.entries(value).map(([name, each]) => [name, rewrite(each)]));
      }
    }
    if (!plain) return node;
    if (node.oneOf) node.anyOf ??= node.oneOf;
    if ("const" in node) node.enum = [node.const];
    return Object.fromEntries(Object.entries(node).filter(([key]) => PLAIN.has(key)));
  }

  return { schema: rewrite(root) as JsonObject, realNames };
}

/** Gives arguments their real names back, at every depth. */
export function withRealNames(value: Json, realNames: Rewritten["realNames"]): Json {
  if (Array.isArray(value)) return value.map((item) => withRealNames(item, realNames));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value as JsonObject);
  return Object.fromEntries(
    entries.map(([key, each]) => [realNames.get(key) ?? key, withRealNames(each, realNames)]),
  );
}
