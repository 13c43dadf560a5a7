// The floor: no SDK, no validation, no retries, and only as much of SSE as the mock uses.

import type { ChatCompletion, ChatCompletionChunk } from "openai/resources";
import { API_KEY, MODEL, TOOL } from "../../task.ts";
import { chatLoop, StreamedTurn } from "../chat_loop.ts";
import type { Converse, Setting } from "../contract.ts";

export function open({ url }: Setting): Converse {
  const headers = { "content-type": "application/json", authorization: `Bearer ${API_KEY}` };
  const tools = [{ type: "function", function: TOOL }];

  return chatLoop(async (messages, onText) => {
    const body = JSON.stringify({ model: MODEL, messages, tools, stream: Boolean(onText) });
    const response = await fetch(`${url}/chat/completions`, { method: "POST", headers, body });
    if (!response.ok) throw new Error(await response.text());
    if (!onText) {
      return (await response.json() as ChatCompletion).choices[0].message;
    }

    const turn = new StreamedTurn(onText);
    const decoder = new TextDecoder();
    let rest = "";
    for await (const bytes of response.body!) {
      const events = (rest + decoder.decode(bytes, { stream: true })).split("\n\n");
      rest = events.pop()!;
      for (const event of events) {
        if (event !== "data: [DONE]") {
          turn.take(JSON.parse(event.slice("data: ".length)) as ChatCompletionChunk);
        }
      }
    }
    return turn.message();
  });
}
