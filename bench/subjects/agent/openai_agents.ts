import { Agent, OpenAIProvider, Runner, tool } from "@openai/agents";
import { z } from "zod";
import { API_KEY, lookup, MODEL, SYSTEM, TOOL } from "../../task.ts";
import type { Converse, Setting } from "../contract.ts";

export function open({ url, maxSteps: maxTurns }: Setting): Converse {
  const modelProvider = new OpenAIProvider({ baseURL: url, apiKey: API_KEY, useResponses: false });
  const runner = new Runner({ modelProvider, tracingDisabled: true });
  const agent = new Agent({
    name: "clerk",
    model: MODEL,
    instructions: SYSTEM,
    tools: [
      tool({
        ...TOOL,
        parameters: z.object({ item: z.number() }),
        execute: lookup,
      }),
    ],
  });

  return async (prompt, onText) => {
    if (!onText) {
      return (await runner.run(agent, prompt, { maxTurns })).finalOutput!;
    }
    const result = await runner.run(agent, prompt, { maxTurns, stream: true });
    for await (const event of result) {
      if (
        event.type === "raw_model_stream_event" &&
        event.data.type === "output_text_delta"
      ) {
        onText(event.data.delta);
      }
    }
    await result.completed;
    return result.finalOutput!;
  };
}
