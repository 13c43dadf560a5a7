import { dereference, type Schema } from "@cfworker/json-schema";
import { type Result, specTypeSchemas, type Tool as ListedTool } from "@modelcontextprotocol/client";
import { messageOf, NotDoneError, ToolError } from "../../core/data/errors.ts";
import type { Connection } from "./connection.ts";
import type { Server } from "./server.ts";

const MOST_PAGES = 1_000;
const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];

/** The usable tools on every page of a server's list. Each of the others draws a warning. */
export async function listTools(
  { name, host }: Server,
  connection: Connection,
  signal: AbortSignal,
): Promise<ListedTool[]> {
  if (!connection.capabilities.tools) return [];
  const tools = new Map<string, ListedTool>();
  const cursors = new Set<unknown>();
  let cursor: unknown;
  while (true) {
    const page = await connection.request("tools/list", cursor === undefined ? {} : { cursor }, { signal })
      // An empty cursor is a cursor, but older servers mean the end by it. They refuse it, or start again.
      .catch((error): Result => {
        if (cursor === "" && (error instanceof ToolError || error instanceof NotDoneError)) {
          return { tools: [] };
        }
        throw error;
      });
    if (!Array.isArray(page.tools)) {
      throw new Error("its answer holds no list.");
    }
    for (const entry of page.tools) {
      try {
        const tool = readTool(entry);
        if (!tools.has(tool.name)) tools.set(tool.name, tool);
      } catch (error) {
        const which = JSON.stringify(Object(entry).name ?? "");
        host.warn(`Going on without the tool ${which} of the MCP server "${name}": ${messageOf(error)}`);
      }
    }
    cursor = page.nextCursor ?? undefined;
    if (cursor === undefined || (cursors.has("") && cursors.has(cursor))) break;
    if (cursors.has(cursor) || cursors.add(cursor).size === MOST_PAGES) {
      host.warn(
        `The MCP server "${name}" never ends its list of tools. Going on with the first ${tools.size}.`,
      );
      break;
    }
  }
  return [...tools.values()];
}

function readTool(entry: unknown): ListedTool {
  // Some languages' servers write null for what they leave out.
  const given = Object.entries(Object(entry)).filter(([, value]) => value !== null);
  const read = specTypeSchemas.Tool["~standard"].validate(Object.fromEntries(given));
  if (read.issues) {
    const [{ path = [], message }] = read.issues;
    throw new Error(`its ${path.join(".")} is wrong. ${message}`);
  }
  const tool = read.value;
  if (tool.execution?.taskSupport === "required") {
    throw new Error("it runs only as an MCP task.");
  }
  checkSchema(tool.inputSchema);
  if (tool.outputSchema) checkSchema(tool.outputSchema);
  return tool;
}

/** Finds what would fail each call of the tool, or make a provider refuse the agent's whole request. */
function checkSchema(schema: object): void {
  const parts = dereference(structuredClone(schema) as Schema);
  for (const part of Object.values(parts)) {
    if (typeof part === "boolean") continue;
    const { $ref, __absolute_ref__: target, type = [] } = part;
    if ($ref !== undefined && parts[target ?? $ref] === undefined) {
      throw new Error(`its schema refers to ${JSON.stringify($ref)}, which it does not hold.`);
    }
    const unknown = [type].flat().find((each) => typeof each === "string" && !TYPES.includes(each));
    if (unknown) {
      throw new Error(`its schema has the unknown type ${JSON.stringify(unknown)}.`);
    }
  }
}
