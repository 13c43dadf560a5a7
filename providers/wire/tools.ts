import type { ToolSpec } from "../../core/contracts/tool.ts";
import { digest } from "../../core/util/digest.ts";
import { isRecord, type Json, type JsonObject } from "../../core/util/json.ts";

const LEGAL_NAME = /^[A-Za-z_][\w-]{0,63}$/;

/** A name that every API accepts. It depends on the name alone, so old turns agree with today's tools. */
export function wireName(name: string): string {
  if (LEGAL_NAME.test(name)) return name;
  const legible = name.replace(/[^\w-]/g, "_").replace(/^(?![A-Za-z_])/, "_");
  return `${legible.slice(0, 52)}_${digest(name)}`;
}

export function realName(tools: readonly ToolSpec[], sent: string): string {
  return tools.find(({ name }) => wireName(name) === sent)?.name ?? sent;
}

/** The tools that are not hosted, each with a name and a schema that every API accepts. */
export function functionsOf(tools: readonly ToolSpec[]): ToolSpec[] {
  return tools.filter(({ hosted }) => !hosted).map(({ name, description, parameters }) => (
    { name: wireName(name), description, parameters: objectSchema(parameters) }
  ));
}

/**
 * The APIs want an object with `properties` at the root, and no union there. A union's members are folded
 * into one looser object: the arguments are still validated against the real schema.
 */
export function objectSchema(schema: JsonObject): JsonObject {
  const { $schema: _, anyOf, oneOf, allOf, ...root } = schema;
  const membersOf = (list: Json): JsonObject[] =>
    Array.isArray(list) ? list.map((member) => resolve(member, schema)) : [];
  const choices = [...membersOf(anyOf), ...membersOf(oneOf)];
  const parts = [root, ...membersOf(allOf)];
  if (!choices.length && parts.length === 1) return { properties: {}, ...root, type: "object" };

  const variants = new Map<string, Map<string, unknown>>();
  for (const { properties } of [...parts, ...choices]) {
    for (const [name, variant] of Object.entries(properties ?? {})) {
      variants.set(name, (variants.get(name) ?? new Map()).set(JSON.stringify(variant), variant));
    }
  }
  const properties = Object.fromEntries([...variants].map(([name, distinct]) => {
    const all = [...distinct.values()] as Json[];
    return [name, all.length > 1 ? { anyOf: all } : all[0]];
  }));
  const required = [...variants.keys()].filter((name) => {
    const requires = ({ required }: JsonObject): boolean =>
      Array.isArray(required) && required.includes(name);
    return parts.some(requires) || (choices.length > 0 && choices.every(requires));
  });
  return { ...root, type: "object", properties, required };
}

function resolve(member: unknown, root: JsonObject): JsonObject {
  if (!isRecord(member)) return {};
  if (typeof member.$ref !== "string") return member as JsonObject;
  return Object(member.$ref.split("/").slice(1).reduce((node, key) => Object(node)[key], root));
}
