import { type MediaPart, type Message, type Part, partsOf } from "../../core/data/message.ts";
import { startsWith } from "../../core/team/last_request.ts";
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

/** A conversation, as far as it has been written. */
interface History {
  readonly messages: Message[];
  text: string;
  endsInResults: boolean;
}

/** Writes a conversation as list items. Where it goes on from one that was written before, only the rest is. */
export function historyWriter(dialect: Dialect): (messages: readonly Message[]) => string {
  const [before, after] = dialect.aroundResults ?? ["", ""];
  const bridge = dialect.bridge ? items([dialect.bridge]) : "";
  /** By their last message. */
  const histories = new WeakMap<Message, History>();

  function takeStartOf(messages: readonly Message[]): History {
    for (let length = messages.length; length > 0; length--) {
      const history = histories.get(messages[length - 1]);
      // The results of one turn are written together.
      if (history?.messages.length !== length || messages[length]?.role === "tool") continue;
      if (!startsWith(messages, history.messages)) continue;
      histories.delete(messages[length - 1]);
      return history;
    }
    return { messages: [], text: "", endsInResults: false };
  }

  function add(history: History, turn: string, role: Message["role"]): void {
    if (!turn) return;
    if (history.endsInResults && role === "user") history.text = joinItems(history.text, bridge);
    history.text = joinItems(history.text, turn);
    history.endsInResults = role === "tool";
  }

  function addResults(history: History, given: Message[], asker: Message | undefined): void {
    const results = inCallOrder(given, asker);
    add(history, before + items(results.map((result) => dialect.result(result, asker))) + after, "tool");
    if (!dialect.textOnlyResults) return;
    for (const result of results) {
      const media = mediaOf(result);
      if (!media.length) continue;
      const label: Part = { type: "text", text: `Returned by the tool ${result.toolName}:` };
      add(history, items([dialect.user([label, ...media])]), "user");
    }
  }

  return (messages) => {
    const history = takeStartOf(messages);
    for (let start = history.messages.length, end; start < messages.length; start = end) {
      const { role, content } = messages[start];
      end = start + 1;
      if (role === "tool") {
        while (messages[end]?.role === "tool") end++;
        addResults(history, messages.slice(start, end), messages[start - 1]);
      } else {
        const turn = role === "assistant" ? dialect.assistant(messages[start]) : [dialect.user(content)];
        add(history, items(turn), role);
      }
      history.messages.push(...messages.slice(start, end));
    }
    if (messages.length) histories.set(messages.at(-1)!, history);
    return history.text;
  };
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
