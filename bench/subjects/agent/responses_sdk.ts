import OpenAI from "openai";
import type { ResponseFunctionToolCall, ResponseInput } from "openai/resources/responses/responses";
import { API_KEY, lookup, MODEL, SYSTEM, TOOL } from "../../task.ts";
import type { Converse, Setting } from "../contract.ts";

export function open({ url }: Setting): Converse {
  const { responses } = new OpenAI({ baseURL: url, apiKey: API_KEY });
  const tools = [{ type: "function" as const, strict: false, ...TOOL }];
  const request = { model: MODEL, instructions: SYSTEM, tools, store: false, stream: true as const };

  return async (prompt, onText) => {
    const input: ResponseInput = [{ role: "user", content: prompt }];
    while (true) {
      const calls: ResponseFunctionToolCall[] = [];
      let text = "";
      for await (const event of await responses.create({ ...request, input })) {
        if (event.type === "response.output_text.delta") {
          text += event.delta;
          onText?.(event.delta);
        } else if (
          event.type === "response.output_item.done" &&
          event.item.type === "function_call"
        ) {
          calls.push(event.item);
        }
      }
      if (!calls.length) return text;
      for (const call of calls) {
        const output = lookup(JSON.parse(call.arguments));
        input.push(call, { type: "function_call_output", call_id: call.call_id, output });
      }
    }
  };
}
