import type { Plugin, PluginHost } from "../../core/contracts/plugin.ts";
import type { Tool } from "../../core/contracts/tool.ts";

/** The tools that every team has. */
export function builtinTools(_host: PluginHost): Plugin {
  const calculator: Tool = {
    name: "calculator",
    description: "Evaluate arithmetic.",
    parameters: { type: "object", properties: { expression: { type: "string" } }, required: ["expression"] },
    idempotent: true,
    run: async ({ expression }) => (await import("./calculator/calculate.ts")).calculate(expression),
  };
  return { name: "tools", tools: [calculator, { ...calculator, name: "calculate" }] };
}
