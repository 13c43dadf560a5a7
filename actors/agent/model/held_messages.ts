import { isDeepStrictEqual } from "node:util";
import { type Content, type MessageInit, partsOf } from "../../../core/data/message.ts";
import type { ActionCompleted } from "../../../core/engine/action.ts";
import type { CallResult, EntryData, Recorded } from "../../../core/journal/entries.ts";

const NONE: readonly MessageInit[] = [];

/** How a tool's call has ended. */
export type ToolOutcome = ActionCompleted<CallResult> | EntryData<"action.failed">;

export function isToolOutcome(entry: Recorded): entry is Recorded<ToolOutcome> {
  return (entry.type === "action.completed" || entry.type === "action.failed") && entry.data.kind === "tool";
}

/** What the model is told of a call. */
export function resultOf({ type, data }: ToolOutcome): Content {
  const result = type === "action.failed" ? `Error: ${data.error.message}` : data.result.content;
  if (!data.result?.edits) return result;
  const text = data.result.edits.map(({ tool, arguments: args }) =>
    `[A person changed the arguments${tool ? ` of a call of ${tool}` : ""}. It was called with: ${
      JSON.stringify(args)
    }]`
  ).join("\n");
  return typeof result === "string" ? `${result}\n\n${text}` : [...partsOf(result), { type: "text", text }];
}

/** The messages that an entry holds. Recorded requests point at these, so what an old entry gives must never change. */
export function heldMessages(entry: Recorded): readonly MessageInit[] {
  if (isToolOutcome(entry)) {
    const { callId: toolCallId, name: toolName } = entry.data;
    const isError = entry.type === "action.failed" || undefined;
    return [{ role: "tool", content: resultOf(entry), toolCallId, toolName, isError }];
  }
  const { type, data } = entry as Recorded;
  switch (type) {
    case "run.started":
      return [...data.detail!.messages ?? [], { role: "user", content: data.detail!.message }];
    case "model.completed": {
      const toolCalls = data.toolCalls.length ? data.toolCalls : undefined;
      return [{ role: "assistant", content: data.text, toolCalls }];
    }
    case "action.completed":
    case "effect.completed": {
      // A session's history, or what a function added.
      const { messages } = Object(data.result);
      return Array.isArray(messages) && messages[0]?.role ? messages : NONE;
    }
    default:
      return NONE;
  }
}

/** Whether a model would be shown the same. */
export function isSame(a: MessageInit, b: MessageInit | undefined): boolean {
  return a.role === b?.role && a.toolCallId === b.toolCallId && a.isError === b.isError &&
    (a.content === b.content || isDeepStrictEqual(a.content, b.content)) &&
    (a.toolCalls === b.toolCalls || isDeepStrictEqual(a.toolCalls, b.toolCalls));
}
