import type { Typed } from "../../core/contracts/action.ts";
import type { AgentDefinition, Schema, Untyped } from "../../core/contracts/tool.ts";
import type { Content } from "../../core/data/message.ts";
import type { AgentOptions, OutputOfSchema } from "./inference.ts";

/**
 * Describes an agent where there is no Troupe, as in a plugin. It joins the team with the workflow that uses it.
 *
 * @example
 * ```ts
 * import { agent, workflow } from "@troupe/agents";
 *
 * const writer = agent({ name: "writer", systemPrompt: "Write a short reminder." });
 * const remind = workflow({ name: "remind", uses: [writer], run: (_input, ctx) => ctx.run(writer, "Go.") });
 *
 * export default { name: "reminders", workflows: [remind] };
 * ```
 */
export function agent<
  Output extends Schema | undefined = undefined,
  Args extends readonly unknown[] = readonly unknown[],
  const Name extends string = string,
>(
  definition:
    & Omit<AgentOptions<Output, Args, Untyped>, "model" | "fallback">
    & Pick<AgentDefinition, "model" | "fallback">
    & { readonly name: Name },
): { readonly definition: AgentDefinition } & Typed<Name, Content, OutputOfSchema<Output, string>> {
  return { definition: { ...definition, type: "agent" } as AgentDefinition };
}
