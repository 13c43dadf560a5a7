import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { API_KEY, lookup, MODEL, SYSTEM, TOOL } from "../../task.ts";
import type { Converse, Setting } from "../contract.ts";

export function open({ url, maxSteps }: Setting): Converse {
  const schema = z.object({ item: z.number() });
  const agent = createAgent({
    model: new ChatOpenAI({ model: MODEL, apiKey: API_KEY, configuration: { baseURL: url } }),
    systemPrompt: SYSTEM,
    tools: [
      tool(lookup, { name: TOOL.name, description: TOOL.description, schema }),
    ],
  });
  // A step passes through two nodes.
  const recursionLimit = 2 * maxSteps;

  return async (prompt, onText) => {
    const input = { messages: [{ role: "user", content: prompt }] };
    if (!onText) {
      return (await agent.invoke(input, { recursionLimit })).messages.at(-1)!
        .text;
    }
    let text = "";
    for await (
      const [message] of await agent.stream(input, { recursionLimit, streamMode: "messages" })
    ) {
      if (message.type !== "ai" || !message.content) continue;
      text += message.content;
      onText(message.content as string);
    }
    return text;
  };
}
