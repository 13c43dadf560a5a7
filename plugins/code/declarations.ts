import type { ToolSpec } from "../../core/contracts/tool.ts";
import { isRecord } from "../../core/util/json.ts";

/** Past this depth a type is `unknown`, so that the declaration stays short. */
const DEEPEST = 8;

/** The tools as a TypeScript declaration. It has no descriptions, as the model gets those with each tool. */
export function declareTools(tools: readonly ToolSpec[]): string {
  const methods = tools.map(({ name, parameters }) =>
    `  ${keyOf(name)}(args: ${typeOf(parameters, parameters, 0, [])}): Promise<any>;\n`
  );
  return `declare const tools: {\n${methods.join("")}};`;
}

/** `followed` holds the references that led here, as a schema may refer to itself. */
function typeOf(schema: unknown, root: unknown, depth: number, followed: readonly string[]): string {
  if (!isRecord(schema) || depth > DEEPEST) return "unknown";
  const inner = (child: unknown): string => typeOf(child, root, depth + 1, followed);
  const { $ref, type, allOf } = schema;
  if (typeof $ref === "string") {
    if (followed.includes($ref)) return "unknown";
    return typeOf(resolve($ref, root), root, depth + 1, [...followed, $ref]);
  }
  if ("const" in schema) return JSON.stringify(schema.const);
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (Array.isArray(type)) return type.map((each) => inner({ ...schema, type: each })).join(" | ");
  if (type !== "null" && isRecord(schema.properties)) {
    const required = Array.isArray(schema.required) ? schema.required : [];
    const members = Object.entries(schema.properties)
      .map(([name, member]) => `${keyOf(name)}${required.includes(name) ? "" : "?"}: ${inner(member)}`);
    return members.length ? `{ ${members.join("; ")} }` : "{}";
  }
  const choices = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(choices)) return choices.map(inner).join(" | ");
  if (Array.isArray(allOf)) return allOf.map((each) => `(${inner(each)})`).join(" & ");
  if (type === "object") return `Record<string, ${inner(schema.additionalProperties)}>`;
  if (type === "array") return `Array<${inner(schema.items)}>`;
  if (type === "integer") return "number";
  return typeof type === "string" ? type : "unknown";
}

function resolve(reference: string, root: unknown): unknown {
  if (!reference.startsWith("#/")) return undefined;
  return reference.split("/").slice(1).reduce((part, key) => isRecord(part) ? part[key] : undefined, root);
}

function keyOf(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
}
