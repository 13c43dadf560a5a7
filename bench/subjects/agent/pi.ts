import { Agent, type AgentTool } from "@earendil-works/pi-agent-core";
import type { Model } from "@earendil-works/pi-ai";
import { streamSimple } from "@earendil-works/pi-ai/api/openai-completions";
import { API_KEY, lookup, MODEL, SYSTEM, TOOL } from "../../task.ts";
import type { Converse, Setting } from "../contract.ts";

export function open({ url }: Setting): Converse {
  const model: Model<"openai-completions"> = {
    id: MODEL,
    name: MODEL,
    api: "openai-completions",
    provider: "mock",
    baseUrl: url,
    reasoning: false,
    input: ["text"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: 10_000_000,
    maxTokens: 4096,
  };
  const lookupTool: AgentTool = {
    ...TOOL,
    label: TOOL.name,
    execute: (_id, args) =>
      Promise.resolve({
        content: [{ type: "text", text: lookup(args as { item: number }) }],
        details: {},
      }),
  };

  // An Agent holds one conversation, and always streams. Calling the API directly skips the provider registry.
  return async (prompt, onText) => {
    const agent = new Agent({
      initialState: { systemPrompt: SYSTEM, model, tools: [lookupTool] },
      streamFn: (_model, context, options) => streamSimple(model, context, { ...options, apiKey: API_KEY }),
    });
    if (onText) {
      agent.subscribe((event) => {
        if (
          event.type === "message_update" &&
          event.assistantMessageEvent.type === "text_delta"
        ) {
          onText(event.assistantMessageEvent.delta);
        }
      });
    }
    await agent.prompt(prompt);
    const last = agent.state.messages.at(-1);
    if (last?.role !== "assistant" || last.errorMessage) {
      throw new Error(agent.state.errorMessage);
    }
    return last.content.map((part) => part.type === "text" ? part.text : "")
      .join("");
  };
}
