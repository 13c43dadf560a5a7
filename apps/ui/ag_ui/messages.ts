import type { Content } from "../../../mod.ts";
import type { Call, Entry, Reply } from "../entries.ts";
import type { Exchange } from "../history.ts";

/** A message of AG-UI. */
export interface Message {
  readonly id: string;
  readonly role: string;
  readonly [field: string]: unknown;
}

/** A client keeps the places of the messages that it knows by their ids, and puts any other last. */
export function snapshotOf(
  exchanges: readonly Exchange[],
  clientIds: ReadonlyMap<string, string> | undefined,
  ...last: Message[]
): object {
  const messages = exchanges.flatMap(({ entries }) => entries.flatMap(messagesOf))
    .map((message) => ({ ...message, id: clientIds?.get(message.id) ?? message.id }));
  return { type: "MESSAGES_SNAPSHOT", messages: [...messages, ...last] };
}

function messagesOf(entry: Entry): Message[] {
  // The result of the call that asked shows an answer.
  if (entry.kind === "answer") return [];
  if (entry.kind !== "reply") return [{ id: entry.id, role: "user", content: contentOf(entry.content) }];
  const { id, agent, thinking, text, calls } = entry;
  const toolCalls = calls.map(({ id, tool, arguments: args }) => ({
    id,
    type: "function",
    function: { name: tool, arguments: JSON.stringify(args) },
  }));
  const said = {
    ...text && { content: text, ...agent && { name: agent } },
    ...calls.length > 0 && { toolCalls },
  };
  return [
    ...thinking ? [thinkingOf(entry)] : [],
    ...text || calls.length ? [{ id, role: "assistant", ...said }] : [],
    ...calls.filter(({ outcome }) => outcome).map(resultOf),
  ];
}

export function thinkingOf({ id, thinking }: Reply): Message {
  return { id: `${id}:thinking`, role: "reasoning", content: thinking };
}

export function resultOf({ id, outcome }: Call): Message {
  const content = "error" in outcome! ? `Error: ${outcome.error}` : contentOf(outcome!.content);
  return { id: `${id}:result`, role: "tool", toolCallId: id, content };
}

function contentOf(content: Content): unknown {
  if (typeof content === "string") return content;
  return content.map((part) =>
    part.type === "text" ? { type: "text", text: part.text } : {
      type: part.type === "pdf" ? "document" : "image",
      source: { type: "data", value: part.data, mimeType: part.mediaType },
    }
  );
}
