// The hand-written loop that `fetch` and `openai_sdk` share.

import type {
  ChatCompletionAssistantMessageParam as Turn,
  ChatCompletionChunk,
  ChatCompletionMessageFunctionToolCall as Call,
  ChatCompletionMessageParam as Message,
} from "openai/resources";
import { lookup, SYSTEM } from "../task.ts";
import type { Converse } from "./contract.ts";

type OnText = (piece: string) => void;

export function chatLoop(ask: (messages: Message[], onText?: OnText) => Promise<Turn>): Converse {
  return async (prompt, onText) => {
    const messages: Message[] = [{ role: "system", content: SYSTEM }, { role: "user", content: prompt }];
    while (true) {
      const turn = await ask(messages, onText);
      if (!turn.tool_calls?.length) return turn.content as string;
      messages.push(turn);
      for (const call of turn.tool_calls as Call[]) {
        messages.push({
          role: "tool",
          tool_call_id: call.id,
          content: lookup(JSON.parse(call.function.arguments)),
        });
      }
    }
  };
}

/** Puts a reply together from its chunks. */
export class StreamedTurn {
  readonly #onText: OnText;
  readonly #calls: Call[] = [];
  #text = "";

  constructor(onText: OnText) {
    this.#onText = onText;
  }

  take(chunk: ChatCompletionChunk): void {
    const delta = chunk.choices[0]?.delta;
    if (delta?.content) {
      this.#text += delta.content;
      this.#onText(delta.content);
    }
    for (const { index, id, function: piece } of delta?.tool_calls ?? []) {
      this.#calls[index] ??= { id: id!, type: "function", function: { name: piece!.name!, arguments: "" } };
      this.#calls[index].function.arguments += piece?.arguments ?? "";
    }
  }

  message(): Turn {
    return { role: "assistant", content: this.#text || null, tool_calls: this.#calls };
  }
}
