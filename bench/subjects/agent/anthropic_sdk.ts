import Anthropic from "@anthropic-ai/sdk";
import { API_KEY, lookup, MODEL, SYSTEM, TOOL } from "../../task.ts";
import type { Converse, Setting } from "../contract.ts";

export function open({ url }: Setting): Converse {
  const client = new Anthropic({ baseURL: url, apiKey: API_KEY });
  const tools = [{ name: TOOL.name, description: TOOL.description, input_schema: TOOL.parameters }];
  const request = { model: MODEL, system: SYSTEM, tools, max_tokens: 4096, stream: true as const };

  return async (prompt, onText) => {
    const messages: Anthropic.MessageParam[] = [{ role: "user", content: prompt }];
    while (true) {
      const calls: { id: string; name: string; json: string }[] = [];
      let text = "";
      // The raw events cost less than `messages.stream`, which keeps a snapshot of the message.
      for await (
        const event of await client.messages.create({ ...request, messages })
      ) {
        if (
          event.type === "content_block_start" &&
          event.content_block.type === "tool_use"
        ) {
          calls.push({ id: event.content_block.id, name: event.content_block.name, json: "" });
        }
        if (event.type !== "content_block_delta") continue;
        if (event.delta.type === "input_json_delta") {
          calls.at(-1)!.json += event.delta.partial_json;
        }
        if (event.delta.type === "text_delta") {
          text += event.delta.text;
          onText?.(event.delta.text);
        }
      }
      if (!calls.length) return text;
      const uses = calls.map(({ id, name, json }) => ({
        type: "tool_use" as const,
        id,
        name,
        input: JSON.parse(json),
      }));
      messages.push({ role: "assistant", content: uses }, {
        role: "user",
        content: uses.map(({ id, input }) => ({
          type: "tool_result",
          tool_use_id: id,
          content: lookup(input),
        })),
      });
    }
  };
}
