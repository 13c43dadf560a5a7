import type { ModelReply, ModelRequest } from "../../core/contracts/provider.ts";
import type { ToolSpec } from "../../core/contracts/tool.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import { createMessage } from "../../core/data/message.ts";
import type { JsonObject } from "../../core/util/json.ts";
import type { Complaint } from "../failure.ts";
import { wireName } from "../wire/tools.ts";
import { blamesRequest, type Repair } from "./repair.ts";
import { rewriteSchema, withRealNames } from "./schema.ts";

const SCHEMA = /schema|function.parameters|function_?declarations|\btools[.[]\d/i;
const INDEX = [/function_?declarations[.[](\d+)/i, /\btools[.[](\d+)/];
const MOST_SINGLE_GUESSES = 16;

/** Two agents may have different tools of one name. */
const idOf = ({ name, parameters }: ToolSpec): string => JSON.stringify([name, parameters]);

/** Rewrites the schema that a host refuses, and failing that leaves its tool out. */
export function toolSchemas(complaint: Complaint, { tools, toolChoice }: ModelRequest): Repair[] {
  if (!blamesRequest(complaint) || !SCHEMA.test(complaint.text)) return [];
  const functions = tools.filter(({ hosted }) => !hosted);
  const named = namedIn(complaint.text, functions);
  const suspects = named ?? functions.toSorted((a, b) => idOf(b).length - idOf(a).length);
  const rewrites = [false, true].flatMap((plain) => {
    const changed = suspects.filter((tool) =>
      idOf({ ...tool, parameters: rewriteSchema(tool.parameters, plain).schema }) !== idOf(tool)
    );
    return changed.length ? [rewrite(changed, plain)] : [];
  });
  const isForced = ({ name }: ToolSpec): boolean =>
    typeof toolChoice === "object"
      ? toolChoice.name === name
      : toolChoice === "required" && tools.length === 1;
  return [
    ...rewrites,
    ...suspects.filter((tool) => !isForced(tool)).slice(0, MOST_SINGLE_GUESSES).map(leaveOut),
  ];
}

/** The tool that a complaint points to. It is none of ours where the index is that of a hosted or an extra tool. */
function namedIn(text: string, tools: readonly ToolSpec[]): ToolSpec[] | undefined {
  const [, name] = /(?:function|tool) ['"`]([\w-]+)['"`]/i.exec(text) ?? [];
  const byName = tools.filter((tool) => wireName(tool.name) === name);
  if (byName.length) return byName;
  const index = INDEX.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  return index ? tools.slice(Number(index), Number(index) + 1) : undefined;
}

function rewrite(refused: readonly ToolSpec[], plain: boolean): Repair {
  const rewritten = new Map(refused.map((tool) => [idOf(tool), rewriteSchema(tool.parameters, plain)]));
  const names = refused.map(({ name }) => name).join(", ");
  return {
    warning: `refuses a tool's schema, so a ${plain ? "plainer" : "mended"} one is sent for ${names}.`,
    apply: replacing((
      tool,
    ) => [{ ...tool, parameters: rewritten.get(idOf(tool))?.schema ?? tool.parameters }]),
    restore(reply, { tools }): ModelReply {
      const toolCalls = reply.toolCalls.map((call) => {
        const tool = tools.find(({ name }) => name === call.name);
        const realNames = tool && rewritten.get(idOf(tool))?.realNames;
        return realNames
          ? { ...call, arguments: withRealNames(call.arguments, realNames) as JsonObject }
          : call;
      });
      return { ...reply, toolCalls };
    },
  };
}

function leaveOut(refused: ToolSpec): Repair {
  const without = replacing((tool) => idOf(tool) === idOf(refused) ? [] : [tool]);
  return {
    warning: `refuses the schema of the tool ${refused.name}, so that tool is left out.`,
    apply(request): ModelRequest {
      const { toolChoice } = request;
      return typeof toolChoice === "object" && toolChoice.name === refused.name ? request : without(request);
    },
  };
}

function replacing(replace: (tool: ToolSpec) => ToolSpec[]): Repair["apply"] {
  return (request) => ({ ...request, tools: request.tools.flatMap(replace) });
}

/** Where a call cannot be forced, the model is told to make it, and a reply without it fails. */
export function forcedCall(complaint: Complaint, request: ModelRequest): Repair[] {
  const refused = blamesRequest(complaint) && /tool.?choice|forced tool/i.test(complaint.text);
  return refused && forcedBy(request) ? [ASK_FOR_CALL] : [];
}

function forcedBy({ toolChoice }: ModelRequest): string | undefined {
  if (typeof toolChoice === "object") return `the tool ${wireName(toolChoice.name)}`;
  return toolChoice === "required" ? "one of the tools" : undefined;
}

const ASK_FOR_CALL: Repair = {
  warning:
    "does not accept a tool_choice that forces a call, so the call is asked for in words, and checked.",
  apply(request): ModelRequest {
    const forced = forcedBy(request);
    if (!forced) return request;
    const order = createMessage({ role: "user", content: `Call ${forced} now, before you answer.` });
    return { ...request, toolChoice: undefined, messages: [...request.messages, order] };
  },
  restore(reply, request): ModelReply {
    const { toolChoice, tools, model } = request;
    if (!forcedBy(request) || reply.stopReason !== "end_turn") return reply;
    const used = [...reply.toolCalls, ...reply.usage.webSearches ? tools.filter(({ hosted }) => hosted) : []];
    if (used.some(({ name }) => typeof toolChoice !== "object" || toolChoice.name === name)) return reply;
    const message = `${model} does not accept tool_choice, and did not call ${
      forcedBy(request)
    } when asked to.`;
    throw new LLMProviderError(message, { code: "provider_rejected" });
  },
};
