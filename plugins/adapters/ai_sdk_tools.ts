import type { Schema, Tool } from "../../core/contracts/tool.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import { fromModelOutput } from "./ai_sdk_output.ts";

// deno-lint-ignore no-explicit-any -- the AI SDK's own types would need its package
type Callback = (...args: any[]) => unknown;

/** What Troupe reads of a tool from the AI SDK, version 6 or later. */
export interface AiSdkTool {
  /** Text, or a function that gives it. */
  // deno-lint-ignore no-explicit-any -- as above
  readonly description?: string | ((options: any) => string);
  /** A Standard Schema, or what `jsonSchema()` or `zodSchema()` made. */
  readonly inputSchema?: unknown;
  /** Whether a call waits for a person: true, false, or a function of the input. */
  readonly needsApproval?: unknown;
  /** Runs a call. */
  readonly execute?: unknown;
  /** Turns its output into what the model reads. */
  readonly toModelOutput?: unknown;
}

/**
 * Makes Troupe's tools of an AI SDK tool set. Each counts as unsafe to repeat. `toolsContext` holds, by a tool's
 * name, the `context` that its functions get.
 *
 * ```ts
 * import { fromAiSdkTools } from "@troupe/agents/adapters";
 *
 * const tools = fromAiSdkTools({ now: { description: "The time", execute: () => new Date().toISOString() } });
 * ```
 */
export function fromAiSdkTools(
  tools: Readonly<Record<string, AiSdkTool>>,
  toolsContext: Readonly<Record<string, unknown>> = {},
): Tool[] {
  return Object.entries(tools).map(([name, tool]) => toTool(name, tool, toolsContext[name]));
}

function toTool(name: string, tool: AiSdkTool, context: unknown): Tool {
  if (typeof tool?.execute !== "function") {
    throw new ConfigurationError(
      `The AI SDK tool "${name}" has no execute function, so Troupe cannot run it. Give it one, or leave it out.`,
    );
  }
  const { description = "", inputSchema, needsApproval } = tool;
  const execute = (tool.execute as Callback).bind(tool);
  const toModelOutput = tool.toModelOutput as Callback | undefined;
  // An arktype schema is a function too.
  const isLazy = typeof inputSchema === "function" && !("~standard" in inputSchema);
  return {
    name,
    description: typeof description === "function" ? description({ context }) : description,
    parameters: (isLazy ? inputSchema() : inputSchema) as Schema | undefined,
    approval: typeof needsApproval === "function"
      ? async (input) => Boolean(await needsApproval(input, { toolCallId: "", messages: [], context }))
      : Boolean(needsApproval),
    async run(input, { signal, idempotencyKey: toolCallId }): Promise<unknown> {
      const finish = async (output: unknown): Promise<unknown> =>
        toModelOutput ? fromModelOutput(await toModelOutput({ toolCallId, input, output })) : output;
      const result = await execute(input, { toolCallId, messages: [], abortSignal: signal, context });
      const isStream = Symbol.asyncIterator in Object(result);
      return isStream ? withProgress(result as AsyncIterable<unknown>, finish) : finish(result);
    },
  };
}

/** In the AI SDK, each value replaces the one before, and the last is the output. */
async function* withProgress(
  values: AsyncIterable<unknown>,
  finish: (output: unknown) => Promise<unknown>,
): AsyncGenerator<unknown, unknown> {
  let last: unknown;
  for await (last of values) yield last;
  return finish(last);
}
