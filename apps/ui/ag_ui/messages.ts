import type { Content } from "../../../mod.ts";
import type { Call, Entry, Reply } from "../entries.ts";
import type { Exchange } from "../history.ts";

/** A message of AG-UI. */
export interface Message {
  readonly id: string;
  readonly role: string;
  readonly [field: string]: unknown;
}

/** `@ag-ui/client` fails on an event of over 10 MB. */
const LONGEST_SNAPSHOT = 9_000_000;

/** A client keeps the places of the messages that it knows by their ids, and puts any other last. */
export function snapshotOf(
  exchanges: readonly Exchange[],
  clientIds: ReadonlyMap<string, string> | undefined,
  ...last: Message[]
): object {
  const messages = exchanges.flatMap(({ entries }) => entries.flatMap(messagesOf)).map((message) => {
    const id = clientIds?.get(message.id);
    // The client takes our words for its own, so they no longer tell which run its message started.
    return id === undefined ? message : { ...message, id, metadata: { run_id: message.id } };
  });
  return { type: "MESSAGES_SNAPSHOT", messages: [...withinLimit(messages), ...last] };
}

/** The oldest files give way to a note, until the client will take the snapshot. */
function withinLimit(messages: readonly Message[]): Message[] {
  let excess = JSON.stringify(messages).length - LONGEST_SNAPSHOT;
  return messages.map((message) => {
    if (!Array.isArray(message.content)) return message;
    const content = message.content.map((part) => {
      if (excess <= 0 || part.type === "text") return part;
      excess -= part.source.value.length;
      return { type: "text", text: `[${part.type}]` };
    });
    return { ...message, content };
  });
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
