import { cached } from "../../core/util/cached.ts";
import { type MediaPart, type Message, type Part, partsOf } from "../../core/data/message.ts";
import { items, joinItems } from "./json.ts";

/** How a protocol spells a conversation. */
export interface Dialect {
  user(content: Message["content"]): unknown;
  /** No items where the turn is empty. */
  assistant(message: Message): unknown[];
  /** `asker` is the turn that made the call. */
  result(message: Message, asker: Message | undefined): unknown;
  /** Where all of a turn's results travel in one message, the text around them. */
  readonly aroundResults?: readonly [before: string, after: string];
  /** A result cannot hold images or PDFs, so they follow as a user's turn. */
  readonly textOnlyResults?: boolean;
  /** An assistant's turn to put between results and a user's turn, where those may not meet. */
  readonly bridge?: unknown;
}

/** Writes a conversation as list items. Each message is serialised once, however often it is sent. */
export function historyWriter(dialect: Dialect): (messages: readonly Message[]) => string {
  const [before, after] = dialect.aroundResults ?? ["", ""];
  const bridge = dialect.bridge ? items([dialect.bridge]) : "";
  const write = cached((message: Message, asker?: Message): string => {
    if (message.role === "assistant") return items(dialect.assistant(message));
    return items([message.role === "tool" ? dialect.result(message, asker) : dialect.user(message.content)]);
  });
  const writeMedia = cached((result: Message): string => {
    const media = mediaOf(result);
    const label: Part = { type: "text", text: `Returned by the tool ${result.toolName}:` };
    return media.length ? items([dialect.user([label, ...media])]) : "";
  });

  return (messages) => {
    let written = "";
    let afterResults = false;
    const add = (turn: string, role: Message["role"]): void => {
      if (!turn) return;
      if (afterResults && role === "user") written = joinItems(written, bridge);
      written = joinItems(written, turn);
      afterResults = role === "tool";
    };
    for (let index = 0; index < messages.length;) {
      if (messages[index].role !== "tool") {
        add(write(messages[index]), messages[index++].role);
        continue;
      }
      const start = index;
      const asker = messages[start - 1];
      while (messages[index]?.role === "tool") index++;
      const results = inCallOrder(messages.slice(start, index), asker);
      add(before + results.map((result) => write(result, asker)).join(",") + after, "tool");
      if (!dialect.textOnlyResults) continue;
      for (const result of results) if (typeof result.content !== "string") add(writeMedia(result), "user");
    }
    return written;
  };
}

export function mediaOf({ content }: Message): MediaPart[] {
  return partsOf(content).filter((part) => part.type !== "text");
}

export function dataUrl({ mediaType, data }: MediaPart): string {
  return `data:${mediaType};base64,${data}`;
}

/** The parts that say something, or else a placeholder: some APIs refuse blank text, and an empty turn. */
export function nonBlank(content: Message["content"]): readonly Part[] {
  const parts = partsOf(content).filter((part) => part.type !== "text" || part.text.trim());
  return parts.length ? parts : [{ type: "text", text: "(empty)" }];
}

export function callIndex(result: Message, asker: Message | undefined): number {
  return asker?.toolCalls?.findIndex(({ id }) => id === result.toolCallId) ?? -1;
}

/** Gemini pairs results with calls by position. */
function inCallOrder(results: Message[], asker: Message | undefined): Message[] {
  return results.length < 2 ? results : results.sort((a, b) => callIndex(a, asker) - callIndex(b, asker));
}
