import type { Progress, Result, Tool as ListedTool } from "@modelcontextprotocol/client";
import type { Tool } from "../../core/contracts/tool.ts";
import { ToolError, ToolInvocationError } from "../../core/data/errors.ts";
import { type Content, textOf } from "../../core/data/message.ts";
import { ignoringFormats } from "../../core/team/json_schema.ts";
import { validate } from "../../core/team/schema.ts";
import { TOOLSET_SEPARATOR } from "../../core/team/steps.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { contentOf } from "./content.ts";
import { withInput } from "./input.ts";
import type { Server } from "./server.ts";
import type { Supervisor } from "./supervisor.ts";

/** A server's tool as one of Troupe's. Its progress notifications are the tool's yields. */
export function toTool(server: Server, listed: ListedTool, supervisor: Supervisor): Tool {
  const { name, title, description, inputSchema, annotations } = listed;
  const readOnly = Boolean(annotations?.readOnlyHint);
  const idempotent = readOnly || Boolean(annotations?.idempotentHint);
  // In JSON Schema a `format` only describes, and servers often give a `date-time` with no zone.
  const outputSchema = listed.outputSchema && ignoringFormats(listed.outputSchema as JsonObject);
  return {
    name: server.name + TOOLSET_SEPARATOR + name,
    description: description ?? title ?? "",
    parameters: ignoringFormats(inputSchema as JsonObject),
    readOnly,
    idempotent,
    untrusted: annotations?.openWorldHint === true,
    timeoutMs: server.settings.timeoutMs,
    async *run(args, context): AsyncGenerator<Progress, Content> {
      let result!: Result;
      yield* new ReadableStream<Progress>({
        async start(progress): Promise<void> {
          const onprogress = (step: Progress): void => progress.enqueue(step);
          const options = { signal: context.signal, onprogress, tool: listed, unsafe: !idempotent };
          result = await withInput(
            server,
            context,
            (input) => supervisor.request("tools/call", { name, arguments: args, ...input }, options),
          );
          progress.close();
        },
      });
      return await readResult(result, outputSchema);
    },
  };
}

async function readResult(result: Result, outputSchema: JsonObject | undefined): Promise<Content> {
  const content = contentOf(result);
  if (result.isError) throw new ToolError(textOf(content) || "The tool failed, and gave no reason.");
  if (!outputSchema || result.structuredContent === undefined) return content;
  const { problem } = await validate(outputSchema, result.structuredContent);
  if (!problem) return content;
  // No ToolError, as the server has done the work.
  throw new ToolInvocationError(
    `The tool ran, but its result breaks its own output schema. ${problem}\n${textOf(content)}`,
  );
}
