import OpenAI from "openai";
import { API_KEY, MODEL, TOOL } from "../../task.ts";
import { chatLoop, StreamedTurn } from "../chat_loop.ts";
import type { Converse, Setting } from "../contract.ts";

export function open({ url }: Setting): Converse {
  const { completions } = new OpenAI({ baseURL: url, apiKey: API_KEY }).chat;
  const tools = [{ type: "function" as const, function: TOOL }];

  return chatLoop(async (messages, onText) => {
    const request = { model: MODEL, messages, tools };
    if (!onText) return (await completions.create(request)).choices[0].message;

    const turn = new StreamedTurn(onText);
    for await (
      const chunk of await completions.create({ ...request, stream: true })
    ) turn.take(chunk);
    return turn.message();
  });
}
