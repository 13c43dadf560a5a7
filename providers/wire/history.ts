import { type MediaPart, type Message, type Part, partsOf } from "../../core/data/message.ts";

/** How a protocol spells a conversation. */
export interface Dialect {
  user(content: Message["content"]): unknown;
  /** No items where the turn is empty. */
  assistant(message: Message): unknown[];
  /** `asker` is the turn that made the call. */
  result(message: Message, asker: Message | undefined): unknown;
  /** Where all of a turn's results travel in one message, that message. */
  allResults?(results: unknown[]): unknown;
  /** A result cannot hold images or PDFs, so they follow as a user's turn. */
  readonly textOnlyResults?: boolean;
  /** An assistant's turn to put between results and a user's turn, where those may not meet. */
  readonly bridge?: unknown;
}

/** A conversation, as the items of a request's list. */
export function historyOf(messages: readonly Message[], dialect: Dialect): unknown[] {
  const history: unknown[] = [];
  let endsInResults = false;

  function add(role: Message["role"], turn: unknown[]): void {
    if (!turn.length) return;
    if (endsInResults && role === "user" && dialect.bridge) history.push(dialect.bridge);
    history.push(...turn);
    endsInResults = role === "tool";
  }

  function addResults(given: Message[], asker: Message | undefined): void {
    const results = inCallOrder(given, asker);
    const written = results.map((result) => dialect.result(result, asker));
    add("tool", dialect.allResults ? [dialect.allResults(written)] : written);
    if (!dialect.textOnlyResults) return;
    for (const result of results) {
      const media = mediaOf(result);
      if (!media.length) continue;
      const label: Part = { type: "text", text: `Returned by the tool ${result.toolName}:` };
      add("user", [dialect.user([label, ...media])]);
    }
  }

  for (let start = 0, end; start < messages.length; start = end) {
    const { role, content } = messages[start];
    end = start + 1;
    if (role === "tool") {
      while (messages[end]?.role === "tool") end++;
      addResults(messages.slice(start, end), messages[start - 1]);
    } else add(role, role === "assistant" ? dialect.assistant(messages[start]) : [dialect.user(content)]);
  }
  return history;
}

export function mediaOf({ content }: Message): MediaPart[] {
  return typeof content === "string" ? [] : content.filter((part) => part.type !== "text");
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
