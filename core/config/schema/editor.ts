import { z } from "zod";
import type { Pattern } from "../../contracts/pattern.ts";
import { config, withPatterns } from "./config.ts";

type Node = z.core.JSONSchema.BaseSchema;

/** The JSON Schema that editors check a config against. It allows the short forms that the reader takes. */
export function editorSchema(patterns: readonly Pattern[]): Node {
  const { $schema, ...schema } = z.toJSONSchema(withPatterns(config, patterns), {
    target: "draft-7",
    override: ({ jsonSchema }) => loosen(jsonSchema),
  });
  return { $schema, title: "Troupe config", description: "A team of agents and workflows.", ...schema };
}

function loosen(node: Node): void {
  if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
  if (node.properties) node.patternProperties = { "^x-": {}, "^<<$": {} };
  const { type, items } = node as { type?: string; items?: Node };
  const alternatives: Record<string, string[]> = {
    array: items?.type === "string" || items?.anyOf ? ["string", "null"] : ["null"],
    integer: ["string", "null"],
    number: ["string", "null"],
  };
  if (!type || !alternatives[type]) return;
  Object.assign(node, { type: [type, ...alternatives[type]] });
  if (type !== "array") node.pattern = String.raw`^([0-9._]+|\$\{.+\})$`;
}
