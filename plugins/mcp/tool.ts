import type { Tool } from "../../core/contracts/tool.ts";
import { ToolInvocationError } from "../../core/data/errors.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { type Content, textOf } from "../../core/data/message.ts";
import { validate } from "../../core/team/schema.ts";
import { TOOLSET_SEPARATOR } from "../../core/team/steps.ts";
import type { RequestOptions } from "./connection.ts";
import { contentOf } from "./content.ts";
import type { ListedTool, Progress, Result } from "./sdk.ts";
import type { Server } from "./server.ts";

type Call = (params: Record<string, unknown>, options: RequestOptions) => Promise<Result>;

/** A server's tool as one of Troupe's. Its progress notifications are the tool's yields. */
export function toTool(server: Server, listed: ListedTool, call: Call): Tool {
  const { name, title, description, inputSchema, annotations } = listed;
  return {
    name: server.name + TOOLSET_SEPARATOR + name,
    description: description ?? title ?? "",
    parameters: inputSchema as JsonObject,
    idempotent: Boolean(annotations?.readOnlyHint || annotations?.idempotentHint),
    timeoutMs: server.settings.timeoutMs,
    async *run(args, { signal }): AsyncGenerator<Progress, Content> {
      let result!: Result;
      yield* new ReadableStream<Progress>({
        async start(progress): Promise<void> {
          const onprogress = (step: Progress): void => progress.enqueue(step);
          result = await call({ name, arguments: args }, { signal, onprogress });
          progress.close();
        },
      });
      return await readResult(listed, result);
    },
  };
}

async function readResult({ outputSchema }: ListedTool, result: Result): Promise<Content> {
  const content = contentOf(result);
  if (result.isError) {
    throw new ToolInvocationError(textOf(content) || "The tool failed, and gave no reason.");
  }
  if (!outputSchema || result.structuredContent === undefined) return content;
  const { problem } = await validate(outputSchema as JsonObject, result.structuredContent);
  if (!problem) return content;
  throw new ToolInvocationError(`The tool ran, but its result breaks its own output schema. ${problem}`);
}
