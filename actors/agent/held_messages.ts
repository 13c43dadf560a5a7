import { isDeepStrictEqual } from "node:util";
import { type Content, type MessageInit, partsOf } from "../../core/data/message.ts";
import type { EntryData, Recorded } from "../../core/engine/entries.ts";

const NONE: readonly MessageInit[] = [];

/** What the model is told of a call. */
export function resultOf({ type, data }: EntryData<"tool.completed" | "tool.failed">): Content {
  const result = type === "tool.failed" ? `Error: ${data.error.message}` : data.content;
  if (!data.detail?.arguments) return result;
  const text = `[A person changed the arguments. It was called with: ${
    JSON.stringify(data.detail.arguments)
  }]`;
  return typeof result === "string" ? `${result}\n\n${text}` : [...partsOf(result), { type: "text", text }];
}

/** The messages that an entry holds. Recorded requests point at these, so what an old entry gives must never change. */
export function heldMessages(entry: Recorded): readonly MessageInit[] {
  const { type, data } = entry;
  switch (type) {
    case "run.started":
      return [...data.detail!.messages ?? [], { role: "user", content: data.detail!.message }];
    case "model.completed": {
      const toolCalls = data.toolCalls.length ? data.toolCalls : undefined;
      return [{ role: "assistant", content: data.text, toolCalls }];
    }
    case "tool.completed":
    case "tool.failed": {
      const isError = type === "tool.failed" || undefined;
      return [{
        role: "tool",
        content: resultOf(entry),
        toolCallId: data.callId,
        toolName: data.tool,
        isError,
      }];
    }
    case "effect.completed": {
      // A session's history, or what a function added.
      const { messages } = Object(data.result);
      return Array.isArray(messages) && typeof messages[0] === "object" ? messages : NONE;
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
